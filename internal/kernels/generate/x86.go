package main

import (
	"iter"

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

func (x x86) and(r reg.Register, mask int) {
	bySize(r, x.code.ANDQ, x.code.ANDL)(operand.I32(mask), r)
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
		plus:    {c.VADDPD, c.VADDPS},
		minus:   {c.VSUBPD, c.VSUBPS},
		times:   {c.VMULPD, c.VMULPS},
		over:    {c.VDIVPD, c.VDIVPS},
		maximum: {c.VMAXPD, c.VMAXPS},
		or:      {c.VORPS, c.VORPS},
	}[op]
	return byPrecision(x.target, forms[0], forms[1])
}

func (x x86) squareRoot(dst, a vector) { byPrecision(x.target, x.code.VSQRTPD, x.code.VSQRTPS)(a, dst) }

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

func (x x86) keepIf(v, a vector, c condition, b source) {
	compare := byPrecision(x.target, x.code.VCMPPD, x.code.VCMPPS)
	predicate := map[condition]operand.Op{less: operand.U8(0x11), notLess: operand.U8(0x15)}[c]
	if x.shape == avx512 {
		mask := x.code.K()
		compare(predicate, b, a, mask)
		byPrecision(x.target, x.code.VMOVAPD_Z, x.code.VMOVAPS_Z)(v, mask, v)
		return
	}
	mask := x.vector()
	compare(predicate, b, a, mask)
	x.code.VANDPS(mask, v, v)
}

func (x x86) countIfAny(count integer, v vector) {
	nonzero := x.code.GP64()
	x.clear(nonzero)
	if x.shape == avx512 {
		mask := x.code.K()
		x.code.VPTESTMD(v, v, mask)
		x.code.KORTESTW(mask, mask)
	} else {
		x.code.VPTEST(v, v)
	}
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
