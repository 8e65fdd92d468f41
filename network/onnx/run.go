package onnx

import (
	"fmt"
	"slices"

	"github.com/evalgpu/evalgpu/internal/rewrite"
	"github.com/evalgpu/evalgpu/network"
)

// A run takes symbolic points through a graph: one for the network, or two to check the batch.
type run struct {
	*graph
	*store
	reading
	points  int
	tensors map[string]rewrite.Tensor
	tracker *rewrite.Tracker // of two points
}

func (g *graph) newRun(point reading, s *store, points int) *run {
	s.Batched = slices.Max(point.axes) >= 0
	return &run{graph: g, store: s, reading: point, points: points, tensors: map[string]rewrite.Tensor{}}
}

func (r *run) network() (_ *network.Network, err error) {
	for i, input := range r.inputs {
		dims := slices.Clone(r.dims[i])
		if r.axes[i] >= 0 {
			dims[r.axes[i]] = r.points
		}
		if r.tensors[input.Name], err = r.Input(dims, floatTypes[typeOf(input)]); err != nil {
			return nil, fmt.Errorf("its input %q: %w", input.Name, err)
		}
	}
	for _, n := range r.nodes {
		if err := r.apply(n); err != nil {
			return nil, fmt.Errorf("%v: %w", n, err)
		}
		if r.tracker != nil && r.tracker.Mixes(r.tensors[n.Output[0]]) {
			return nil, fmt.Errorf("%v: %w", n, errMixes)
		}
	}
	outputs := make([]rewrite.Tensor, len(r.outputs))
	for i, output := range r.outputs {
		outputs[i] = r.tensors[output.Name]
		if !outputs[i].Varies() {
			return nil, fmt.Errorf("its output %q does not depend on the input", output.Name)
		}
	}
	return r.Finish(outputs...)
}

func (r *run) apply(n node) (err error) {
	op := operators[n.operator()]
	operands := make([]rewrite.Tensor, max(len(n.Input), op.required+op.optional))
	required, variable := op.required, op.variable
	if variable == all {
		required, variable = len(operands), len(operands)
	}
	for i := range operands {
		if i < len(n.Input) && n.Input[i] != "" {
			if operands[i], err = r.lookUp(n.Input[i], n.mayBeLimit(i)); err != nil {
				return err
			}
		}
		switch {
		case i < required && !operands[i].Given():
			return fmt.Errorf("it lacks operand %d", i+1)
		case i >= variable && operands[i].Varies():
			return fmt.Errorf("operand %d depends on the input, and must be a constant", i+1)
		}
	}
	if op.apply == nil {
		return r.split(n, operands)
	}
	r.tensors[n.Output[0]], err = op.apply(r, n, operands)
	return err
}

// mayBeLimit reports whether operand i is a limit of Clip, or is only passed on and may become one.
func (n node) mayBeLimit(i int) bool {
	return n.OpType == "Clip" && i > 0 || n.OpType == "Identity" || n.OpType == "Cast"
}

// lookUp returns a tensor, which must be finite unless it may be a limit.
func (r *run) lookUp(name string, mayBeLimit bool) (t rewrite.Tensor, err error) {
	t, known := r.tensors[name]
	if !known {
		stored, ok := r.weights[name]
		if !ok {
			return t, fmt.Errorf("neither the weights nor the first output of an earlier node give %q", name)
		}
		t, err = r.read(stored)
		r.tensors[name] = t
	}
	if err == nil && !t.Varies() && !mayBeLimit {
		err = rewrite.CheckFinite(t.Numbers...)
	}
	if err != nil {
		return t, fmt.Errorf("the tensor %q: %w", name, err)
	}
	return t, nil
}
