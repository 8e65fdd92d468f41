// Command generate writes the kernels in AVX2, AVX-512 and NEON assembly, in float64 and float32.
//
// Each kernel is written once, over [instructionSet]. To add one, write a method of [kernel], call it
// from a function in [files], and give its forms a field in each architecture's table in the package kernels.
package main

import (
	"errors"
	"log"
	"os"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/printer"

	"github.com/evalgpu/evalgpu/internal/kernels"
)

// files gives, for each file's name, what writes its functions for one instruction set and precision.
var files = map[string]func(kernel){"run": generateTape, "steps": generateSteps, "columns": generateColumns, "rectify": generateRectify}

// An architecture collects the functions of one file.
type architecture interface {
	instructionSet(target) instructionSet
	assemble(*ir.File) ([]byte, error)
}

var (
	avx2   = shape{setName: "AVX2", vectorBytes: 32, slotBytes: kernels.SlotBytesAVX2, panelVectors: 2, productVectors: 3}
	avx512 = shape{setName: "AVX512", vectorBytes: 64, slotBytes: kernels.SlotBytesAVX512, panelVectors: 4, productVectors: 4}
	neon   = shape{setName: "NEON", vectorBytes: 16, slotBytes: kernels.SlotBytesNEON, panelVectors: 4, productVectors: 4}

	config = printer.Config{Name: "internal/kernels/generate", Pkg: "kernels"}
)

func main() {
	for name, generate := range files {
		err := errors.Join(write(name+"_amd64", generate, amd64{}, avx2, avx512), write(name+"_arm64", generate, arm64{}, neon))
		if err != nil {
			log.Fatal(err)
		}
	}
}

func write(name string, generate func(kernel), arch architecture, shapes ...shape) error {
	context := build.NewContext()
	for _, s := range shapes {
		for _, p := range []precision{{"Float64", "float64", 8}, {"Float32", "float32", 4}} {
			t := target{s, p, context}
			generate(kernel{t, arch.instructionSet(t)})
		}
	}
	file, err := context.Result()
	if err != nil {
		return err
	}
	assembly, err := arch.assemble(file)
	if err != nil {
		return err
	}
	stubs, err := printer.NewStubs(config).Print(file)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(name+".gen.s", assembly, 0o644), os.WriteFile(name+".gen.go", stubs, 0o644))
}
