package main

import (
	"iter"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Registers are virtual, and avo allocates them: 15 integers, and 32 vectors, or 16 in AVX2.
// A place in memory is any base + index·scale + offset.
type (
	integer = reg.GPVirtual
	vector  = reg.VecVirtual
	place   = operand.Mem
	// A source is a vector or a place.
	source = operand.Op
)

// An instructionSet is all that a kernel may do. A destination comes first.
type instructionSet interface {
	integerInstructions
	vectorInstructions
}

// Of these, move, compare, mask and shiftRight also take the low half of an integer, As32, and writing
// it clears the rest. Only compare, subtract and test set the flags for jumpIf, and any other may spoil them.
type integerInstructions interface {
	// move takes two integers, or an integer and a place.
	move(dst, src operand.Op)
	clear(r integer)
	// addressOf sets r to the address of a place.
	addressOf(r integer, p place)
	add(r, amount integer)
	advance(r integer, amount int)
	subtract(r integer, amount int)
	multiply(dst, src integer, factor int)
	mask(r reg.Register, bits int)
	shiftRight(r reg.Register, bits int)
	// compare is signed. b is an integer, a place or an operand.Imm.
	compare(a reg.Register, b operand.Op)
	jumpIf(c condition, label string)
	jump(label string)
	prefetch(p place)
	ret()
}

type vectorInstructions interface {
	vector() vector
	zero(v vector)
	copyVector(dst, src vector)
	// load and store move vectors that follow each other in memory.
	load(dst []vector, src place)
	store(dst place, src ...vector)
	// row yields the n vectors at src, each in the form that is cheapest to use once.
	row(src place, n int) iter.Seq2[int, source]
	// broadcast sets every lane to the number at src.
	broadcast(dst vector, src place)
	// factor loads a number for addMultiple alone, which can be cheaper than a broadcast.
	factor(src place) vector

	compute(dst, a vector, op operation, b source)
	squareRoot(dst, a vector)
	floor(dst, a vector)
	// shifted returns each 64 bits moved left, or right if bits is negative. Zeros come in.
	shifted(a vector, bits int) vector
	// addProduct is sum += a·b, addMultiple is the same with a factor, and affine returns
	// a·x + b, perhaps in the register of x. Each rounds once.
	addProduct(sum, a vector, b source)
	addMultiple(sum, factor vector, b source)
	affine(a vector, x, b source) vector
	// where returns all ones in the lanes in which "a c b" is true, for equal, less and notLess. A NaN
	// makes only the last true. keepIf clears the other lanes of v, for less and notLess.
	where(a vector, c condition, b source) vector
	keepIf(v, a vector, c condition, b source)
	// test sets the flags to equal if every bit of v is 0.
	test(v vector)
	// countIfAny adds 1 to count unless every bit of v is 0.
	countIfAny(count integer, v vector)
	// storeSum adds the upper half of v's lanes to the lower until one is left, and stores that.
	storeSum(dst place, v vector)
}

type operation int

const (
	plus operation = iota
	minus
	times
	over
	// maximum and minimum are NaN if b is. If only a is NaN, or the two are zeros of either sign, the sets differ.
	maximum
	minimum
	and
	or
	xor
	// The rest take each 64 bits for an unsigned integer.
	plusBits
	minusBits
	// NEON lacks these. timesHalves multiplies the low halves, and a shift is by 0 to 64.
	timesHalves
	leftBy
	rightBy
)

type condition int

const (
	equal condition = iota
	notEqual
	less
	notLess
	greater
)

// A shape is the sizes that suit an instruction set.
type shape struct {
	setName                string
	vectorBytes, slotBytes int
	// So many vectors of each row of a panel, or of a product, fit in registers.
	panelVectors, productVectors int
}

type precision struct {
	precisionName, goType string
	numberBytes           int
}

// A target is what one form of a function is written for, and where it goes.
type target struct {
	shape
	precision
	code *build.Context
}

// byPrecision returns the one that suits the target.
func byPrecision[T any](t target, double, single T) T {
	if t.numberBytes == 8 {
		return double
	}
	return single
}

// A kernel writes functions in any instruction set.
type kernel struct {
	target
	instructionSet
}

// function begins one whose parameters have the type T for a number. The target's names are added to its own.
func (k kernel) function(name, parameters string, results ...string) {
	k.code.Function(name + k.setName + k.precisionName)
	k.code.Attributes(build.NOSPLIT)
	k.code.SignatureExpr("func(" + strings.ReplaceAll(parameters, "*T", "*"+k.goType) + ")" + strings.Join(results, ""))
	k.code.Pragma("noescape")
}

func (k kernel) label(name string) { k.code.Label(name) }

func (k kernel) integer() integer { return k.code.GP64() }

// word returns a new register with the value of an integer or a place.
func (k kernel) word(src operand.Op) integer {
	r := k.integer()
	k.move(r, src)
	return r
}

func (k kernel) parameter(name string) integer { return k.word(placeOf(k.code.Param(name))) }

// result returns r from the function.
func (k kernel) result(r integer) {
	k.move(placeOf(k.code.ReturnIndex(0)), r)
	k.ret()
}

func placeOf(c gotypes.Component) place {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// countDown subtracts from r, and jumps while that leaves it positive.
func (k kernel) countDown(r integer, amount int, label string) {
	k.subtract(r, amount)
	k.jumpIf(greater, label)
}

func (k kernel) vectors(n int) []vector {
	registers := make([]vector, n)
	for i := range registers {
		registers[i] = k.vector()
	}
	return registers
}

func (k kernel) zeroVector() vector {
	v := k.vector()
	k.zero(v)
	return v
}

func (k kernel) loaded(src place, n int) []vector {
	row := k.vectors(n)
	k.load(row, src)
	return row
}

// splat returns a register with the number at src in every lane.
func (k kernel) splat(src place) vector {
	v := k.vector()
	k.broadcast(v, src)
	return v
}

func (k kernel) fill(dst []vector, src place) {
	k.broadcast(dst[0], src)
	for _, v := range dst[1:] {
		k.copyVector(v, dst[0])
	}
}

// addScaled is sums[i] += factor · (vector i at src).
func (k kernel) addScaled(sums []vector, factor vector, src place) {
	for i, x := range k.row(src, len(sums)) {
		k.addMultiple(sums[i], factor, x)
	}
}

func at(base integer, offset int) place { return place{Base: base, Disp: offset} }

func indexed(base, index integer, scale, offset int) place {
	return place{Base: base, Index: index, Scale: uint8(scale), Disp: offset}
}
