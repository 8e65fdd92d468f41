package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// arm64 holds the text of each instruction, since avo knows only x86. It still allocates the registers:
// its numbers serve as V0 to V31, and as R0 to R15, none of which Go or a system reserves.
type arm64 map[*ir.Instruction]line

// A line is a format and its arguments. A register among them is printed as its number.
type line struct {
	format    string
	arguments []any
}

// written marks a register that an instruction sets without reading it.
type written struct{ reg.Register }

// encoded is an instruction that Go's assembler lacks. The line's registers are its fields Rd, Rn and Rm.
type encoded uint32

func (a arm64) instructionSet(t target) instructionSet { return arm{t, a} }

func (a arm) emit(format string, arguments ...any) *ir.Instruction {
	in := &ir.Instruction{}
	for _, argument := range arguments {
		switch r := argument.(type) {
		case written:
			in.Outputs = append(in.Outputs, whole(r.Register))
		case reg.Register:
			in.Inputs = append(in.Inputs, whole(r))
		case operand.LabelRef:
			in.Operands, in.IsBranch = append(in.Operands, r), true
		}
	}
	in.Operands = slices.Concat(in.Operands, in.Inputs, in.Outputs)
	a.lines[in] = line{format, arguments}
	a.code.Instruction(in)
	return in
}

func whole(r reg.Register) reg.Register {
	if half, ok := r.(reg.GP); ok {
		return half.As64()
	}
	return r
}

func (a arm64) assemble(file *ir.File) ([]byte, error) {
	// avo prints the heading and the data.
	data := slices.DeleteFunc(slices.Clone(file.Sections), func(s ir.Section) bool {
		_, isFunction := s.(*ir.Function)
		return isFunction
	})
	text, err := printer.NewGoAsm(config).Print(&ir.File{Includes: []string{"textflag.h"}, Sections: data})
	if err != nil {
		return nil, err
	}
	for _, f := range file.Functions() {
		for _, run := range []func(*ir.Function) error{pass.PruneDanglingLabels, pass.LabelTarget, pass.CFG, pass.Liveness, pass.AllocateRegisters} {
			if err := run(f); err != nil {
				return nil, fmt.Errorf("%s: %w", f.Name, err)
			}
		}
		text = fmt.Appendf(text, "\n// %s\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", f.Stub(), f.Name, f.ArgumentBytes())
		for _, node := range f.Nodes {
			switch node := node.(type) {
			case ir.Label:
				text = fmt.Appendf(text, "\n%s:\n", node)
			case *ir.Instruction:
				text = fmt.Appendf(text, "\t%s\n", a[node].print(f.Allocation))
			}
		}
	}
	return text, nil
}

func (l line) print(allocation reg.Allocation) string {
	var values []any
	var word encoded
	fields := []int{0, 5, 16}
	for _, argument := range l.arguments {
		switch v := argument.(type) {
		case encoded:
			word = v
		case reg.Register:
			number := allocation[v.ID()].Index()
			values = append(values, number)
			if word != 0 {
				word, fields = word|encoded(number)<<fields[0], fields[1:]
			}
		default:
			values = append(values, v)
		}
	}
	if word != 0 {
		return fmt.Sprintf("WORD $%#08x // ", word) + fmt.Sprintf(l.format, values...)
	}
	return fmt.Sprintf(l.format, values...)
}
