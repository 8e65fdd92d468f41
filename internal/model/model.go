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
func Of(net *network.Network) *Model { return Part{net, steps.Of(net)}.Alone() }

// Folded reports whether an import may have rounded Net's weights.
func (m *Model) Folded() bool {
	return slices.ContainsFunc(m.Parts, func(p Part) bool { return p.Written.All().Folded() })
}

// Float32 reports whether a part runs in float32.
func (m *Model) Float32() bool { return slices.ContainsFunc(m.Parts, Part.Float32) }

// Float32 reports whether it runs in float32.
func (p Part) Float32() bool { return p.Written.All().Float32() }

// Alone returns the model of only this part.
func (p Part) Alone() *Model { return &Model{p.Net, []Part{p}} }

// An Exact encloses a model's outputs in real numbers. It is safe for concurrent use.
type Exact struct {
	inputs, outputs, threads int
	// It is a program, or else a written model, or else the difference of two others.
	program *engine.Program
	written *steps.Model
	parts   []*Exact
}

// Exact prepares the model for exact arithmetic.
func (m *Model) Exact(ctx context.Context, threads int) (e *Exact, err error) {
	e = &Exact{inputs: m.Net.Inputs, outputs: m.Net.Outputs(), threads: threads}
	switch {
	case !m.Folded():
		e.program, err = engine.Load(ctx, m.Net, nil, engine.Options{Device: "cpu", Precision: engine.Exact, Threads: threads})
	case len(m.Parts) == 1:
		e.written = m.Parts[0].Written
	default:
		for _, p := range m.Parts {
			part, failure := p.Alone().Exact(ctx, threads)
			e.parts, err = append(e.parts, part), cmp.Or(err, failure)
		}
	}
	return e, err
}

// Outputs encloses the outputs at the points x, row after row, to about their last place.
func (e *Exact) Outputs(ctx context.Context, x []float64) ([]interval.Interval, error) {
	return e.enclose(ctx, x, 0, e.outputs)
}

// Output is Outputs for only one, counted from 0.
func (e *Exact) Output(ctx context.Context, x []float64, k int) ([]interval.Interval, error) {
	return e.enclose(ctx, x, k, 1)
}

// enclose gives all the outputs at each point, or with a count of 1 only the first that is named.
func (e *Exact) enclose(ctx context.Context, x []float64, first, count int) ([]interval.Interval, error) {
	if e.parts != nil {
		a, aErr := e.parts[0].enclose(ctx, x, first, count)
		b, bErr := e.parts[1].enclose(ctx, x, first, count)
		for i := range a {
			a[i] = a[i].Sub(b[i])
		}
		return a, cmp.Or(aErr, bErr)
	}
	points := len(x) / e.inputs
	outputs := make([]interval.Interval, points*count)
	if e.program == nil {
		layers := e.written.All()
		if count < e.outputs {
			layers = e.written.Output(first)
		}
		return outputs, parallel.For(ctx, e.threads, points, func(_, i int) error {
			copy(outputs[i*count:], layers.Enclose(x[i*e.inputs:][:e.inputs]))
			return nil
		})
	}
	y := make([]float64, points*e.outputs)
	err := e.program.Predict(ctx, x, y)
	for i := range outputs {
		outputs[i] = interval.Around(y[i/count*e.outputs+first+i%count])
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
