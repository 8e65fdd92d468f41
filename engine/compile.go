package engine

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"

	"gorgonia.org/gorgonia"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/cpu"
	"github.com/evalgpu/evalgpu/engine/internal/cuda"
	"github.com/evalgpu/evalgpu/engine/internal/exact"
	"github.com/evalgpu/evalgpu/engine/internal/program"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/graph"
	"github.com/evalgpu/evalgpu/internal/ir"
	"github.com/evalgpu/evalgpu/network"
)

// A Program is a compiled network, loaded on a device. It is safe for use from
// many goroutines.
type Program struct {
	inputs, outputs int
	target          formula.Target
	precision       Precision
	notices         []string

	backend *backend.Backend
	idle    chan *worker

	inUse  sync.RWMutex // held for reading by each run, so that Close waits for them
	closed bool
}

// Load lowers a network to a graph and compiles it. With a target, the program
// can also [Program.Measure] its error; the target may be nil.
func Load(ctx context.Context, net *network.Network, target formula.Target, o Options) (*Program, error) {
	if err := net.Validate(); err != nil {
		return nil, err
	}
	x := graph.Points(gorgonia.NewGraph(), 1, net.Inputs)
	node, err := graph.Apply(net, x)
	if err == nil && target != nil {
		node, err = graph.Error(node, x, target)
	}
	if err != nil {
		return nil, err
	}
	return Compile(ctx, node, o)
}

// Compile loads the result of [graph.Apply] or [graph.Error] on a device. It also takes a piecewise
// linear graph of Gorgonia's stock ops, which it reads as [graph.Network] does when no input is named.
func Compile(ctx context.Context, node *gorgonia.Node, o Options) (*Program, error) {
	if err := errors.Join(ctx.Err(), o.Validate()); err != nil {
		return nil, err
	}
	chain, err := ir.Read(node)
	if err != nil {
		return nil, err
	}
	o = o.normal()
	if o.Threads == 0 {
		o.Threads = runtime.GOMAXPROCS(0)
	}
	if o.Precision == Auto {
		o.Precision = Float64
		if !chain.FitsFloat64 {
			o.Precision = Exact
		}
	}
	compiled, err := program.Compile(chain, arithmetics[o.Precision])
	if err != nil {
		return nil, err
	}
	p := &Program{inputs: chain.Inputs, outputs: len(compiled.Outputs), target: chain.Target, precision: o.Precision}
	if err := p.load(ctx, compiled, o); err != nil {
		return nil, err
	}
	if o.Precision == Exact && !chain.FitsFloat64 {
		p.notices = []string{"The network's words are longer than float64's 53 bits, so it runs in exact arithmetic, on the CPU."}
	}
	p.idle = make(chan *worker, len(p.backend.Workers))
	for _, w := range p.backend.Workers {
		p.idle <- &worker{Worker: w}
	}
	return p, nil
}

func (p *Program) load(ctx context.Context, compiled *program.Program, o Options) error {
	if o.Precision == Exact {
		if o.Device != "auto" && o.Device != "cpu" {
			p.notices = []string{"Exact arithmetic runs on the CPU, whatever the device."}
		}
		var err error
		p.backend, err = exact.Load(compiled, o.Threads)
		return err
	}
	where, err := choose(o.Device)
	if err != nil {
		return err
	}
	if p.backend, err = cpu.Load(compiled, where.set, o.Threads); err != nil {
		return err
	}
	var onCards *backend.Backend
	var failures []error
	if len(where.cards) > 0 {
		onCards, failures = cuda.Load(ctx, compiled, where.cards, where.kernel, p.backend)
	}
	p.backend = cmp.Or(onCards, p.backend)
	p.notices, err = where.settle(ctx, failures, onCards != nil, "Running on the CPU")
	return err
}

// Inputs returns the number of a point's coordinates.
func (p *Program) Inputs() int { return p.inputs }

// Outputs returns the number of outputs at a point.
func (p *Program) Outputs() int { return p.outputs }

// Device names what does the work.
func (p *Program) Device() string { return p.backend.Name }

// Simulated reports that the device is the tests' stand-in for a GPU, whose
// speed must not be reported.
func (p *Program) Simulated() bool { return p.backend.Simulated }

// Precision returns the arithmetic that was chosen, never Auto.
func (p *Program) Precision() Precision { return p.precision }

// Notice is a few sentences for the user if the program runs elsewhere than they may expect, or
// if a card or a kernel was passed over. It is otherwise empty. A run can add to it.
func (p *Program) Notice() string {
	notices := slices.Clone(p.notices)
	for _, tuner := range p.backend.Tuners {
		notices = append(notices, tuner.Notices()...)
	}
	return strings.Join(notices, " ")
}

// Close waits for the runs in progress, and frees the device's memory.
func (p *Program) Close() error {
	p.inUse.Lock()
	defer p.inUse.Unlock()
	wasOpen := !p.closed
	p.closed = true
	if wasOpen && p.backend.Close != nil {
		return p.backend.Close()
	}
	return nil
}
