package onnx

import (
	"fmt"

	"github.com/evalgpu/evalgpu/internal/rewrite"
	"github.com/evalgpu/evalgpu/network"
)

// A run takes one symbolic point through a graph.
type run struct {
	*graph
	*store
	// batch is the fixed batch size that was replaced by 1, or 0.
	batch   int
	tensors map[string]rewrite.Tensor
}

func (g *graph) rewrite(point reading, s *store) (_ *network.Network, err error) {
	r := &run{g, s, point.batch, map[string]rewrite.Tensor{}}
	r.Batched = point.batched
	for i, input := range g.inputs {
		if r.tensors[input.Name], err = r.Input(point.dims[i], floatTypes[typeOf(input)]); err != nil {
			return nil, fmt.Errorf("its input %q: %w", input.Name, err)
		}
	}
	for _, n := range g.nodes {
		if err := r.apply(n); err != nil {
			return nil, fmt.Errorf("%v: %w", n, err)
		}
	}
	outputs := make([]rewrite.Tensor, len(g.outputs))
	for i, output := range g.outputs {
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
