package sup

import (
	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/network"
)

const (
	// A neuron has a row of lanes: its value on each ray of a bundle, and then its slope along each.
	bundleRays = kernels.Rays
	lanes      = 2 * bundleRays
)

// A tracer runs a network in float64 together with its slopes, along a bundle of rays at once.
// Bundles may run side by side.
type tracer struct {
	cpu kernels.CPU
	// memory has, for each bundle, the row of the constant 1, and those of two layers.
	// The weights come last.
	memory         []float64
	table          []int
	layers         []kernels.Step
	bundleLength   int
	inputs, output int // where their rows begin
}

func newTracer(net *network.Network, bundles int) *tracer {
	const one, zero = 0, bundleRays // the constant, and its slope
	width, terms, neurons := net.Inputs, 0, 0
	for _, layer := range net.Layers {
		width, terms, neurons = max(width, layer.Outputs()), terms+len(layer.Columns)+layer.Outputs(), neurons+layer.Outputs()
	}
	t := &tracer{cpu: kernels.CPUs()[0], bundleLength: (1 + 2*width) * lanes, inputs: lanes}
	t.memory, t.table = make([]float64, bundles*t.bundleLength, bundles*t.bundleLength+terms), make([]int, 0, 2*terms+neurons+len(net.Layers))
	for i := range bundles * bundleRays {
		t.memory[i/bundleRays*t.bundleLength+one+i%bundleRays] = 1
	}
	term := func(weight float64, row int) {
		t.table, t.memory = append(t.table, len(t.memory), row), append(t.memory, weight)
	}
	in, out := t.inputs, t.inputs+width*lanes
	for _, layer := range net.Layers {
		starts := len(t.table)
		t.table = append(t.table, make([]int, layer.Outputs()+1)...)
		for row := range layer.Outputs() {
			t.table[starts+row] = len(t.table)
			// The first limb will do: a point found here is only a suggestion.
			term(layer.Bias.At(row)[0], one)
			for j := layer.Start[row]; j < layer.Start[row+1]; j++ {
				term(layer.Weights.At(int(j))[0], in+int(layer.Columns[j])*lanes)
			}
		}
		t.table[starts+layer.Outputs()] = len(t.table)
		t.layers = append(t.layers, kernels.Step{
			Kind: kernels.StepGather, Rows: lanes, Columns: layer.Outputs(), Start: kernels.Matrix{At: zero},
			A: kernels.Matrix{Down: 1}, B: kernels.Matrix{At: starts, Across: 1}, C: kernels.Matrix{At: out, Down: 1, Across: lanes},
		})
		in, out = out, in
	}
	t.output = in
	return t
}

// A bundle is one goroutine's part of a tracer.
type bundle struct {
	*tracer
	*kernels.Stepper[float64]
	offset int
	steps  []kernels.Step // the tracer's layers, on this bundle's rows
	// ahead has for each ray the least multiple of its direction at which a neuron changes sign, or else longest.
	ahead [bundleRays]float64
}

func (t *tracer) bundle(i int) *bundle {
	b := &bundle{tracer: t, Stepper: kernels.NewStepper(t.cpu, t.memory, t.table, 0), offset: i * t.bundleLength}
	for _, step := range t.layers {
		step.A.At, step.C.At = b.offset, b.offset+step.C.At
		b.steps = append(b.steps, step)
	}
	return b
}

// aim puts a ray at x.
func (b *bundle) aim(ray int, x, direction []float64) {
	for a := range x {
		row := b.memory[b.offset+b.inputs+a*lanes:]
		row[ray], row[bundleRays+ray] = x[a], direction[a]
	}
}

// trace runs the network, and sets ahead.
func (b *bundle) trace() {
	for ray := range b.ahead {
		b.ahead[ray] = longest
	}
	for i := range b.steps {
		step := &b.steps[i]
		b.Run(step, nil)
		if i < len(b.layers)-1 {
			b.cpu.Rectify(b.memory[step.C.At:][:step.Columns*lanes], &b.ahead)
		}
	}
}

// appendOutputs appends those that trace found on a ray.
func (b *bundle) appendOutputs(y []float64, ray int) []float64 {
	for k := range b.layers[len(b.layers)-1].Columns {
		y = append(y, b.memory[b.offset+b.output+k*lanes+ray])
	}
	return y
}
