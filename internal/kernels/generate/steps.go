package main

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/mmcloughlin/avo/operand"

	"github.com/evalgpu/evalgpu/internal/kernels"
)

// A stepper writes the loops of training. Their Go twins are portableLoops.
type stepper struct{ kernel }

func generateSteps(k kernel) {
	s := stepper{k}
	for vectors := range s.productVectors {
		s.product(vectors + 1)
	}
	s.update()
	if s.shape != avx512 { // the sparse loops wait for the cache, so it uses those of AVX2
		s.gather()
		s.dots()
	}
}

// argument loads a parameter, or a field of the kernels.Step at s, as in "s.A.Down".
func (s stepper) argument(path string) integer {
	names := strings.Split(path, ".")
	r := s.parameter(names[0])
	if len(names) > 1 {
		offset, within := 0, reflect.TypeFor[kernels.Step]()
		for _, name := range names[1:] {
			field, _ := within.FieldByName(name)
			offset, within = offset+int(field.Offset), field.Type
		}
		s.move(r, at(r, offset))
	}
	return r
}

// bytes loads a count of numbers as a count of bytes.
func (s stepper) bytes(path string) integer {
	r := s.argument(path)
	s.multiply(r, r, s.numberBytes)
	return r
}

// address returns that of a matrix's first entry.
func (s stepper) address(matrix string) integer {
	r := s.bytes("s." + matrix + ".At")
	s.add(r, s.argument("memory"))
	return r
}

// finish stores rows of sums as s.Finish says, and moves c and gate past them by the stride.
func (s stepper) finish(sums [][]vector, c, gate integer, stridePath string) {
	label := func(name string) string { return fmt.Sprint(name, len(sums)) }
	stride, kind, zero := s.bytes(stridePath), s.argument("s.Finish"), s.zeroVector()
	s.compare(kind, operand.Imm(uint64(kernels.FinishReLU)))
	s.jumpIf(less, label("store"))
	s.jumpIf(greater, label("gate"))
	for _, row := range sums {
		for _, sum := range row {
			s.compute(sum, zero, maximum, sum)
		}
	}
	s.jump(label("store"))
	s.label(label("gate"))
	for _, row := range sums {
		for v, open := range s.row(at(gate, 0), len(row)) {
			s.keepIf(row[v], zero, less, open)
		}
		s.add(gate, stride)
	}
	s.label(label("store"))
	for _, row := range sums {
		s.store(at(c, 0), row...)
		s.add(c, stride)
	}
}
