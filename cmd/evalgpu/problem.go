package main

import (
	"reflect"

	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
)

// problemFlags name a target and a set.
type problemFlags struct {
	cmd  *cobra.Command
	spec problem.Spec
	read domain.ReadOptions
}

func addProblemFlags(cmd *cobra.Command) *problemFlags {
	f := &problemFlags{cmd: cmd}
	cmd.Flags().StringVar(&f.spec.Target, "target", "", "a formula in x1, x2, … (or x, y, z), or a name such as franke")
	addProgramFlags(cmd, &f.spec.Function)
	cmd.Flags().StringVar(&f.spec.On, "on", "", "the set: a box such as '[-1,1]^2', a name such as helix, '(cos(t1), sin(t1))', or a point file (default the unit cube)")
	f.addSetFlags()
	return f
}

func (f *problemFlags) addSetFlags() {
	flags := f.cmd.Flags()
	flags.StringVar(&f.spec.Where, "where", "", "keep the part of a box that meets a condition, such as 'x^2 + y^2 <= 1'")
	if flags.Lookup("embed") == nil { // a sweep has a list
		flags.IntVar(&f.spec.Embed, "embed", 0, "move the set and the target into this many dimensions, by an isometry")
	}
	flags.Uint64Var(&f.spec.EmbedSeed, "embed-seed", 0, "seed of that isometry")
	flags.Float64Var(&f.spec.Thicken, "thicken", 0, "enlarge the set by this distance")
	addReadFlags(flags, &f.read)
}

// given returns the problem, with the flags for reading its point file.
func (f *problemFlags) given() problem.Spec {
	spec := f.spec
	spec.Columns, spec.Transpose, spec.Decimal, spec.Header = f.read.Columns, f.read.Transpose, f.read.Decimal, f.read.Header
	return spec
}

// changed names the problem's fields whose flags were given, so that --thicken 0 overrides what a network remembers.
func (f *problemFlags) changed() (fields []string) {
	for field := range reflect.TypeFor[problem.Spec]().Fields() {
		if f.cmd.Flags().Changed(kebabCase(field.Name)) {
			fields = append(fields, field.Name)
		}
	}
	return fields
}
