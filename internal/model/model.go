// Package model is the function that a measurement concerns: a network, or the difference
// of two. Where a network was imported, that is the model as it was written.
package model

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/parallel"
	"github.com/evalgpu/evalgpu/internal/steps"
	"github.com/evalgpu/evalgpu/network"
)

// A Model is its first Part, less the second if there is one.
type Model struct {
	// Net computes it, but for the rounding of an import.
	Net   *network.Network
	Parts []Part
}

// A Part is a network, and what it was imported from. That is nil if the network says it all.
type Part struct {
	Net     *network.Network
	Written *steps.Model
}

// Of returns the model of one valid network.
func Of(net *network.Network) *Model { return &Model{net, []Part{{net, steps.Of(net)}}} }

// Folded reports whether an import may have rounded Net's weights.
func (m *Model) Folded() bool {
	return slices.ContainsFunc(m.Parts, func(p Part) bool { return p.Written.All().Folded() })
}

// Float32 reports whether a part runs in float32.
func (m *Model) Float32() bool {
	return slices.ContainsFunc(m.Parts, func(p Part) bool { return p.Written.All().Float32() })
}

// An Exact encloses a model's outputs in real numbers. It is safe for concurrent use.
type Exact struct {
	inputs, outputs, threads int
	// It is a program, or else a written model, or else the difference of two others.
	program *engine.Program
	written []steps.Layers // by output
	parts   []*Exact
}

// Exact prepares the model for exact arithmetic.
func (m *Model) Exact(ctx context.Context, threads int) (e *Exact, err error) {
	e = &Exact{inputs: m.Net.Inputs, outputs: m.Net.Outputs(), threads: threads}
	switch {
	case !m.Folded():
		e.program, err = engine.Load(ctx, m.Net, nil, engine.Options{Device: "cpu", Precision: engine.Exact, Threads: threads})
	case len(m.Parts) == 1:
		for i := range e.outputs {
			e.written = append(e.written, m.Parts[0].Written.Output(i))
		}
	default:
		for _, p := range m.Parts {
			part, failure := (&Model{p.Net, []Part{p}}).Exact(ctx, threads)
			e.parts, err = append(e.parts, part), cmp.Or(err, failure)
		}
	}
	return e, err
}

// Enclose returns the outputs at the points x, row after row, to about their last place. Those before
// first and from end on may be left at zero.
func (e *Exact) Enclose(ctx context.Context, x []float64, first, end int) ([]interval.Interval, error) {
	points := len(x) / e.inputs
	if e.parts != nil {
		a, aErr := e.parts[0].Enclose(ctx, x, first, end)
		b, bErr := e.parts[1].Enclose(ctx, x, first, end)
		for i := range a {
			a[i] = a[i].Sub(b[i])
		}
		return a, cmp.Or(aErr, bErr)
	}
	outputs := make([]interval.Interval, points*e.outputs)
	if e.program == nil {
		return outputs, parallel.For(ctx, e.threads, points, func(_, i int) error {
			for k := first; k < end; k++ {
				outputs[i*e.outputs+k] = e.written[k].Enclose(x[i*e.inputs:][:e.inputs])
			}
			return nil
		})
	}
	y := make([]float64, len(outputs))
	err := e.program.Predict(ctx, x, y)
	for i := range y {
		outputs[i] = interval.Around(y[i])
	}
	return outputs, err
}

// Close frees the programs.
func (e *Exact) Close() (err error) {
	if e.program != nil {
		return e.program.Close()
	}
	for _, part := range e.parts {
		err = errors.Join(err, part.Close())
	}
	return err
}
