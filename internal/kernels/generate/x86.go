package main

import (
	"fmt"
	"iter"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

type amd64 struct{}

func (amd64) instructionSet(t target) instructionSet { return x86{t} }

func (amd64) assemble(file *ir.File) ([]byte, error) {
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	for _, f := range file.Functions() {
		for _, id := range f.Allocation {
			// avo goes on to the registers that only AVX-512 has.
			if id.Index() >= 16 && strings.Contains(f.Name, avx2.setName) {
				return nil, fmt.Errorf("%s needs more than 16 vector registers", f.Name)
			}
		}
	}
	return printer.NewGoAsm(config).Print(file)
}

// x86 is AVX2 and AVX-512.
type x86 struct{ target }

func (x x86) move(dst, src operand.Op) {
	if operand.IsR32(dst) || operand.IsR32(src) {
		x.code.MOVL(src, dst)
	} else {
		x.code.MOVQ(src, dst)
	}
}

func (x x86) clear(r integer)              { x.code.XORL(r.As32(), r.As32()) }
func (x x86) addressOf(r integer, p place) { x.code.LEAQ(p, r) }
func (x x86) add(r, amount integer)        { x.code.ADDQ(amount, r) }

func (x x86) advance(r integer, amount int) {
	if amount == 1 {
		x.code.INCQ(r)
	} else {
		x.code.ADDQ(operand.I32(amount), r)
	}
}

func (x x86) subtract(r integer, amount int) {
	if amount == 1 {
		x.code.DECQ(r)
	} else {
		x.code.SUBQ(operand.I32(amount), r)
	}
}

func (x x86) multiply(dst, src integer, factor int) { x.code.IMUL3Q(operand.I32(factor), src, dst) }

func (x x86) mask(r reg.Register, bits int) {
	bySize(r, x.code.ANDQ, x.code.ANDL)(operand.I32(bits), r)
}

func (x x86) shiftRight(r reg.Register, bits int) {
	bySize(r, x.code.SHRQ, x.code.SHRL)(operand.U8(bits), r)
}

func (x x86) compare(a reg.Register, b operand.Op) { bySize(a, x.code.CMPQ, x.code.CMPL)(a, b) }

func bySize[T any](r reg.Register, whole, half T) T {
	if r.Size() == 8 {
		return whole
	}
	return half
}

func (x x86) jumpIf(c condition, label string) {
	jumps := map[condition]func(operand.Op){equal: x.code.JEQ, notEqual: x.code.JNE, less: x.code.JLT, notLess: x.code.JGE, greater: x.code.JGT}
	jumps[c](operand.LabelRef(label))
}

func (x x86) jump(label string) { x.code.JMP(operand.LabelRef(label)) }
func (x x86) prefetch(p place)  { x.code.PREFETCHT0(p) }

func (x x86) ret() {
	x.code.VZEROUPPER()
	x.code.RET()
}

func (x x86) vector() vector {
	if x.shape == avx512 {
		return x.code.ZMM()
	}
	return x.code.YMM()
}

func (x x86) zero(v vector)              { x.code.VXORPS(v, v, v) }
func (x x86) copyVector(dst, src vector) { x.code.VMOVAPS(src, dst) }

func (x x86) load(dst []vector, src place) {
	for i, p := range x.row(src, len(dst)) {
		x.code.VMOVUPS(p, dst[i])
	}
}

func (x x86) store(dst place, src ...vector) {
	for i, p := range x.row(dst, len(src)) {
		x.code.VMOVUPS(src[i], p)
	}
}

func (x x86) row(src place, n int) iter.Seq2[int, source] {
	return func(yield func(int, source) bool) {
		for i := range n {
			if !yield(i, src.Offset(i*x.vectorBytes)) {
				return
			}
		}
	}
}

func (x x86) broadcast(dst vector, src place) {
	byPrecision(x.target, x.code.VBROADCASTSD, x.code.VBROADCASTSS)(src, dst)
}

func (x x86) factor(src place) vector {
	v := x.vector()
	x.broadcast(v, src)
	return v
}

func (x x86) compute(dst, a vector, op operation, b source) { x.instruction(op)(b, a, dst) }

func (x x86) instruction(op operation) func(...operand.Op) {
	c := x.code
	forms := map[operation][2]func(...operand.Op){
		plus:        {c.VADDPD, c.VADDPS},
		minus:       {c.VSUBPD, c.VSUBPS},
		times:       {c.VMULPD, c.VMULPS},
		over:        {c.VDIVPD, c.VDIVPS},
		maximum:     {c.VMAXPD, c.VMAXPS},
		minimum:     {c.VMINPD, c.VMINPS},
		and:         {c.VANDPS, c.VANDPS},
		or:          {c.VORPS, c.VORPS},
		xor:         {c.VXORPS, c.VXORPS},
		plusBits:    {c.VPADDQ, c.VPADDQ},
		minusBits:   {c.VPSUBQ, c.VPSUBQ},
		timesHalves: {c.VPMULUDQ, c.VPMULUDQ},
		leftBy:      {c.VPSLLVQ, c.VPSLLVQ},
		rightBy:     {c.VPSRLVQ, c.VPSRLVQ},
	}[op]
	return byPrecision(x.target, forms[0], forms[1])
}

func (x x86) squareRoot(dst, a vector) { byPrecision(x.target, x.code.VSQRTPD, x.code.VSQRTPS)(a, dst) }

func (x x86) floor(dst, a vector) {
	const downQuietly = operand.U8(9)
	if x.shape == avx512 {
		byPrecision(x.target, x.code.VRNDSCALEPD, x.code.VRNDSCALEPS)(downQuietly, a, dst)
	} else {
		byPrecision(x.target, x.code.VROUNDPD, x.code.VROUNDPS)(downQuietly, a, dst)
	}
}

func (x x86) shifted(a vector, bits int) vector {
	v := x.vector()
	if bits < 0 {
		x.code.VPSRLQ(operand.U8(-bits), a, v)
	} else {
		x.code.VPSLLQ(operand.U8(bits), a, v)
	}
	return v
}

func (x x86) addProduct(sum, a vector, b source) {
	byPrecision(x.target, x.code.VFMADD231PD, x.code.VFMADD231PS)(b, a, sum)
}

func (x x86) addMultiple(sum, factor vector, b source) { x.addProduct(sum, factor, b) }

func (x x86) affine(a vector, src, b source) vector {
	v, inRegister := src.(vector)
	if !inRegister {
		v = x.vector()
		x.code.VMOVUPS(src, v)
	}
	byPrecision(x.target, x.code.VFMADD213PD, x.code.VFMADD213PS)(b, a, v)
	return v
}

// compareLanes sets a vector, or in AVX-512 a mask register.
func (x x86) compareLanes(dst reg.Register, a vector, c condition, b source) {
	predicate := map[condition]operand.Op{equal: operand.U8(0), less: operand.U8(0x11), notLess: operand.U8(0x15)}[c]
	byPrecision(x.target, x.code.VCMPPD, x.code.VCMPPS)(predicate, b, a, dst)
}

func (x x86) where(a vector, c condition, b source) vector {
	v := x.vector()
	if x.shape == avx512 {
		mask := x.code.K()
		x.compareLanes(mask, a, c, b)
		byPrecision(x.target, x.code.VPMOVM2Q, x.code.VPMOVM2D)(mask, v)
	} else {
		x.compareLanes(v, a, c, b)
	}
	return v
}

func (x x86) keepIf(v, a vector, c condition, b source) {
	if x.shape == avx512 {
		mask := x.code.K()
		x.compareLanes(mask, a, c, b)
		byPrecision(x.target, x.code.VMOVAPD_Z, x.code.VMOVAPS_Z)(v, mask, v)
	} else {
		x.compute(v, v, and, x.where(a, c, b))
	}
}

func (x x86) test(v vector) {
	if x.shape == avx512 {
		mask := x.code.K()
		x.code.VPTESTMD(v, v, mask)
		x.code.KORTESTW(mask, mask)
	} else {
		x.code.VPTEST(v, v)
	}
}

func (x x86) countIfAny(count integer, v vector) {
	nonzero := x.code.GP64()
	x.clear(nonzero)
	x.test(v)
	x.code.SETNE(nonzero.As8())
	x.add(count, nonzero)
}

func (x x86) storeSum(dst place, v vector) {
	add, sum, upper := x.instruction(plus), v.AsX(), x.code.YMM()
	if x.shape == avx512 {
		x.code.VEXTRACTF64X4(operand.U8(1), v, upper)
		add(upper, v.AsY(), v.AsY())
	}
	x.code.VEXTRACTF128(operand.U8(1), v.AsY(), upper.AsX())
	add(upper.AsX(), sum, sum)
	x.code.VMOVHLPS(sum, sum, upper.AsX())
	add(upper.AsX(), sum, sum)
	if x.numberBytes == 4 {
		x.code.VMOVSHDUP(sum, upper.AsX())
		add(upper.AsX(), sum, sum)
	}
	byPrecision(x.target, x.code.VMOVSD, x.code.VMOVSS)(sum, dst)
}
