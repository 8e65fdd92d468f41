package main

import (
	"iter"
	"math/bits"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// arm is NEON, which every arm64 processor has.
type arm struct {
	target
	lines arm64
}

func (a arm) move(dst, src operand.Op) {
	if p, ok := dst.(place); ok {
		r := src.(reg.Register)
		name, p := bySize(r, "MOVD", "MOVW"), a.unindexed(p)
		if p.Base == reg.FramePointer {
			a.emit("%s R%d, %s", name, r, p.Asm())
		} else {
			a.emit("%s R%d, %d(R%d)", name, r, p.Disp, p.Base)
		}
		return
	}
	r := dst.(reg.Register)
	name := bySize(r, "MOVD", "MOVWU")
	if p, ok := src.(place); ok {
		a.loadOne(name, int(r.Size()), p, "R", r)
	} else {
		a.emit("%s R%d, R%d", name, src, written{r})
	}
}

// loadOne loads so many bytes. An address can have an offset, or else an index that counts bytes or such units.
func (a arm) loadOne(name string, size int, p place, bank string, r reg.Register) {
	switch {
	case p.Base == reg.FramePointer:
		a.emit("%s %s, %s%d", name, p.Asm(), bank, written{r})
	case p.Index != nil && p.Disp == 0 && p.Scale == 1:
		a.emit("%s (R%d)(R%d), %s%d", name, p.Base, p.Index, bank, written{r})
	case p.Index != nil && p.Disp == 0 && int(p.Scale) == size:
		a.emit("%s (R%d)(R%d<<%d), %s%d", name, p.Base, p.Index, bits.TrailingZeros8(p.Scale), bank, written{r})
	default:
		p = a.unindexed(p)
		a.emit("%s %d(R%d), %s%d", name, p.Disp, p.Base, bank, written{r})
	}
}

// unindexed returns the same place as a base and an offset.
func (a arm) unindexed(p place) place {
	if p.Index == nil {
		return p
	}
	base := a.code.GP64()
	a.addressOf(base, p.Offset(-p.Disp))
	return at(base, p.Disp)
}

func (a arm) addressOf(r integer, p place) {
	if p.Base == reg.StaticBase {
		a.emit("MOVD $%s, R%d", p.Asm(), written{r})
		return
	}
	if p.Index != nil {
		a.emit("ADD R%d<<%d, R%d, R%d", p.Index, bits.TrailingZeros8(p.Scale), p.Base, written{r})
		p.Base = r
	}
	if p.Index == nil || p.Disp != 0 {
		a.emit("ADD $%d, R%d, R%d", p.Disp, p.Base, written{r})
	}
}

func (a arm) clear(r integer)                { a.emit("MOVD ZR, R%d", written{r}) }
func (a arm) add(r, amount integer)          { a.emit("ADD R%d, R%d", amount, r) }
func (a arm) advance(r integer, amount int)  { a.emit("ADD $%d, R%d", amount, r) }
func (a arm) subtract(r integer, amount int) { a.emit("SUBS $%d, R%d", amount, r) }
func (a arm) mask(r reg.Register, bits int)  { a.emit("%s $%d, R%d", bySize(r, "AND", "ANDW"), bits, r) }
func (a arm) shiftRight(r reg.Register, bits int) {
	a.emit("%s $%d, R%d", bySize(r, "LSR", "LSRW"), bits, r)
}

func (a arm) multiply(dst, src integer, factor int) {
	if factor&(factor-1) == 0 {
		a.emit("LSL $%d, R%d, R%d", bits.TrailingZeros(uint(factor)), src, written{dst})
		return
	}
	r := a.code.GP64()
	a.emit("MOVD $%d, R%d", factor, written{r})
	a.emit("MUL R%d, R%d, R%d", r, src, written{dst})
}

func (a arm) compare(r reg.Register, b operand.Op) {
	name := bySize(r, "CMP", "CMPW")
	switch b := b.(type) {
	case place:
		loaded := a.code.GP64()
		a.move(bySize(r, loaded.As64(), loaded.As32()), b)
		a.compare(r, loaded)
	case reg.Register:
		a.emit("%s R%d, R%d", name, b, r)
	default:
		a.emit("%s %s, R%d", name, b.Asm(), r)
	}
}

func (a arm) jumpIf(c condition, label string) {
	name := map[condition]string{equal: "BEQ", notEqual: "BNE", less: "BLT", notLess: "BGE", greater: "BGT"}[c]
	a.emit("%s %s", name, operand.LabelRef(label)).IsConditional = true
}

func (a arm) jump(label string) { a.emit("B %s", operand.LabelRef(label)) }
func (a arm) ret()              { a.emit("RET").IsTerminal = true }

func (a arm) prefetch(p place) {
	p = a.unindexed(p)
	a.emit("PRFM %d(R%d), PLDL1KEEP", p.Disp, p.Base)
}

func (a arm) vector() vector             { return a.code.XMM() }
func (a arm) zero(v vector)              { a.emit("VMOVI $0, V%d.B16", written{v}) }
func (a arm) copyVector(dst, src vector) { a.emit("VMOV V%d.B16, V%d.B16", src, written{dst}) }

func (a arm) load(dst []vector, src place) {
	src = a.unindexed(src)
	for pair := range slices.Chunk(dst, 2) {
		if len(pair) == 2 {
			a.emit("FLDPQ %d(R%d), (F%d, F%d)", src.Disp, src.Base, written{pair[0]}, written{pair[1]})
		} else {
			a.emit("FMOVQ %d(R%d), F%d", src.Disp, src.Base, written{pair[0]})
		}
		src.Disp += 2 * a.vectorBytes
	}
}

func (a arm) store(dst place, src ...vector) {
	dst = a.unindexed(dst)
	for pair := range slices.Chunk(src, 2) {
		if len(pair) == 2 {
			a.emit("FSTPQ (F%d, F%d), %d(R%d)", pair[0], pair[1], dst.Disp, dst.Base)
		} else {
			a.emit("FMOVQ F%d, %d(R%d)", pair[0], dst.Disp, dst.Base)
		}
		dst.Disp += 2 * a.vectorBytes
	}
}

// row loads two vectors at a time.
func (a arm) row(src place, n int) iter.Seq2[int, source] {
	return func(yield func(int, source) bool) {
		src := a.unindexed(src)
		var pair []vector
		for i := range n {
			if i%2 == 0 {
				pair = []vector{a.vector(), a.vector()}
				a.load(pair[:min(2, n-i)], src.Offset(i*a.vectorBytes))
			}
			if !yield(i, pair[i%2]) {
				return
			}
		}
	}
}

func (a arm) inRegister(src source) vector {
	v, ok := src.(vector)
	if !ok {
		v = a.vector()
		a.load([]vector{v}, src.(place))
	}
	return v
}

// lanes is the arrangement of a vector of numbers, in Go's spelling.
func (a arm) lanes() string { return byPrecision(a.target, "D2", "S4") }

func (a arm) broadcast(dst vector, src place) {
	if src.Index != nil || src.Disp != 0 {
		r := a.code.GP64()
		a.addressOf(r, src)
		src = at(r, 0)
	}
	a.emit("VLD1R (R%d), [V%d.%s]", src.Base, written{dst}, a.lanes())
}

// factor fills only the first lane.
func (a arm) factor(src place) vector {
	v := a.vector()
	a.loadOne(byPrecision(a.target, "FMOVD", "FMOVS"), a.numberBytes, src, "F", v)
	return v
}

// An encoding is an instruction in ARM's spelling, and its word with the registers 0.
// T stands for the arrangement of numbers and E for one of them. Their words are those of float32.
type encoding struct {
	format string
	word   encoded
}

var (
	operations = map[operation]encoding{
		plus:      {"fadd v%d.T, v%d.T, v%d.T", 0x4e20d400},
		minus:     {"fsub v%d.T, v%d.T, v%d.T", 0x4ea0d400},
		times:     {"fmul v%d.T, v%d.T, v%d.T", 0x6e20dc00},
		over:      {"fdiv v%d.T, v%d.T, v%d.T", 0x6e20fc00},
		maximum:   {"fmax v%d.T, v%d.T, v%d.T", 0x4e20f400},
		minimum:   {"fmin v%d.T, v%d.T, v%d.T", 0x4ea0f400},
		and:       {"and v%d.16b, v%d.16b, v%d.16b", 0x4e201c00},
		or:        {"orr v%d.16b, v%d.16b, v%d.16b", 0x4ea01c00},
		xor:       {"eor v%d.16b, v%d.16b, v%d.16b", 0x6e201c00},
		plusBits:  {"add v%d.2d, v%d.2d, v%d.2d", 0x4ee08400},
		minusBits: {"sub v%d.2d, v%d.2d, v%d.2d", 0x6ee08400},
	}
	mvn       = encoding{"mvn v%d.16b, v%d.16b", 0x6e205800}
	frintm    = encoding{"frintm v%d.T, v%d.T", 0x4e219800}
	fcmeq     = encoding{"fcmeq v%d.T, v%d.T, v%d.T", 0x4e20e400}
	fcmgt     = encoding{"fcmgt v%d.T, v%d.T, v%d.T", 0x6ea0e400}
	fsqrt     = encoding{"fsqrt v%d.T, v%d.T", 0x6ea1f800}
	fmlaFirst = encoding{"fmla v%d.T, v%d.T, v%d.E[0]", 0x4f801000}
)

func (a arm) encode(e encoding, registers ...any) {
	if e.word == 0 {
		panic("NEON lacks an operation that a kernel uses")
	}
	const double = 1 << 22
	if a.numberBytes == 8 && strings.Contains(e.format, "T") {
		e.word |= double
	}
	spell := byPrecision(a.target, strings.NewReplacer("T", "2d", "E", "d"), strings.NewReplacer("T", "4s", "E", "s"))
	a.emit(spell.Replace(e.format), append([]any{e.word}, registers...)...)
}

func (a arm) compute(dst, x vector, op operation, y source) {
	a.encode(operations[op], written{dst}, x, a.inRegister(y))
}

func (a arm) squareRoot(dst, x vector) { a.encode(fsqrt, written{dst}, x) }
func (a arm) floor(dst, x vector)      { a.encode(frintm, written{dst}, x) }

func (a arm) shifted(x vector, bits int) vector {
	v, name := a.vector(), "VSHL"
	if bits < 0 {
		name, bits = "VUSHR", -bits
	}
	a.emit("%s $%d, V%d.D2, V%d.D2", name, bits, x, written{v})
	return v
}

func (a arm) addProduct(sum, x vector, y source) {
	a.emit("VFMLA V%[2]d.%[1]s, V%[3]d.%[1]s, V%[4]d.%[1]s", a.lanes(), a.inRegister(y), x, sum)
}

func (a arm) addMultiple(sum, factor vector, y source) {
	a.encode(fmlaFirst, sum, a.inRegister(y), factor)
}

func (a arm) affine(slope vector, x, b source) vector {
	sum := a.vector()
	if p, ok := b.(place); ok {
		a.load([]vector{sum}, p)
	} else {
		a.copyVector(sum, b.(vector))
	}
	a.addProduct(sum, slope, x)
	return sum
}

func (a arm) where(x vector, c condition, y source) vector {
	v := a.vector()
	a.encode(map[condition]encoding{equal: fcmeq, less: fcmgt, notLess: fcmgt}[c], written{v}, a.inRegister(y), x)
	if c == notLess {
		a.encode(mvn, written{v}, v)
	}
	return v
}

func (a arm) keepIf(v, x vector, c condition, y source) { a.compute(v, v, and, a.where(x, c, y)) }

func (a arm) test(v vector) {
	low, high := a.code.GP64(), a.code.GP64()
	a.emit("VMOV V%d.D[0], R%d", v, written{low})
	a.emit("VMOV V%d.D[1], R%d", v, written{high})
	a.emit("ORR R%d, R%d", high, low)
	a.emit("CMP $0, R%d", low)
}

func (a arm) countIfAny(count integer, v vector) {
	a.test(v)
	a.emit("CINC NE, R%d, R%d", count, written{count})
}

func (a arm) storeSum(dst place, v vector) {
	upper := a.vector()
	for half := a.vectorBytes / 2; half >= a.numberBytes; half /= 2 {
		a.emit("VEXT $%d, V%d.B16, V%d.B16, V%d.B16", half, v, v, written{upper})
		a.compute(v, v, plus, upper)
	}
	dst = a.unindexed(dst)
	a.emit("%s F%d, %d(R%d)", byPrecision(a.target, "FMOVD", "FMOVS"), v, dst.Disp, dst.Base)
}
