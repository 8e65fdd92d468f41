package split

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
	"github.com/evalgpu/evalgpu/network/netfile"
)

// An Eval is the experiment. It must not be copied once it has run.
type Eval struct {
	Problem tasks.Problem `json:"problem"`
	// The network is read from File or, if that is "", built by Recipe. Output, if
	// not 0, picks one of its outputs.
	File   string        `json:"file,omitempty"`
	Recipe recipe.Recipe `json:"recipe,omitzero"`
	Output int           `json:"output,omitempty"`
	// Weights is that network's Hash, which every task checks.
	Weights string `json:"weights"`
	Parts   int    `json:"parts"`

	// These are as in [sup.Options].
	Precision engine.Precision `json:"precision"`
	Samples   int64            `json:"samples,omitempty"`
	Seed      uint64           `json:"seed"`
	P         float64          `json:"p,omitempty"`
	Prove     sup.Proving      `json:"prove,omitempty"`
	ProofTime time.Duration    `json:"proof_nanoseconds,omitempty"`

	mutex    sync.Mutex
	net      *network.Network
	resolved problem.Problem
}

// Kind implements [tasks.Experiment].
func (e *Eval) Kind() string { return "eval" }

// Pinned returns the place of its problem.
func (e *Eval) Pinned() *tasks.Problem { return &e.Problem }

// Validate implements [tasks.Experiment].
func (e *Eval) Validate() error {
	if e.Parts < 1 || e.Parts > tasks.MaxTasks {
		return refusal.Errorf("the number of parts is 1 to %d, not %d", tasks.MaxTasks, e.Parts)
	}
	return e.Options(tasks.Resources{}).Validate()
}

// Tasks implements [tasks.Experiment].
func (e *Eval) Tasks() []tasks.Task {
	const secondsPerPoint = 2e-7
	all := make([]tasks.Task, e.Parts)
	for i := range all {
		all[i] = tasks.Task{Name: fmt.Sprintf("part-%d", i+1), Seconds: secondsPerPoint * float64(cmp.Or(e.Samples, 1e6)) / float64(e.Parts)}
	}
	return all
}

// Options returns those of the whole measurement.
func (e *Eval) Options(r tasks.Resources) sup.Options {
	return sup.Options{Engine: r.Engine(e.Precision), Samples: e.Samples, Seed: e.Seed, P: e.P, Prove: e.Prove, ProofTime: e.ProofTime}
}

// Subject returns the network and the problem, which it makes only once.
func (e *Eval) Subject(ctx context.Context) (_ *network.Network, _ problem.Problem, err error) {
	if e == nil {
		return nil, problem.Problem{}, refusal.Errorf("an eval is missing")
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.net == nil {
		if e.resolved, err = e.Problem.Resolve(); err == nil {
			e.net, err = e.obtain(ctx)
		}
	}
	return e.net, e.resolved, err
}

// ErrOtherNetwork says that the file has changed, or that this version builds or imports the network otherwise.
var ErrOtherNetwork = refusal.Errorf("the network is not the one that the experiment began with; if it is constructed here, save it to a file first, and measure that")

func (e *Eval) obtain(ctx context.Context) (*network.Network, error) {
	net, err := e.obtainBy(ctx, e.Recipe)
	if r := e.Recipe; errors.Is(err, ErrOtherNetwork) && e.File == "" && r.MaxWeight == 0 {
		r.MaxWeight = math.Inf(1) // the first version left the weights as they were built
		return e.obtainBy(ctx, r)
	}
	return net, err
}

func (e *Eval) obtainBy(ctx context.Context, r recipe.Recipe) (net *network.Network, err error) {
	if e.File != "" {
		net, err = netfile.Load(e.File)
	} else if built, failure := r.Build(ctx, e.resolved); failure != nil {
		err = failure
	} else {
		net = built.Network
	}
	if err == nil && e.Output != 0 {
		net, err = net.Output(e.Output)
	}
	if err != nil {
		return nil, err
	}
	if net.Hash() != e.Weights {
		return nil, ErrOtherNetwork
	}
	return net, nil
}

// Run implements [tasks.Experiment]. Its result is a [sup.Part].
func (e *Eval) Run(ctx context.Context, i int, w tasks.Workspace) (any, error) {
	net, p, err := e.Subject(ctx)
	if err != nil {
		return nil, err
	}
	return sup.MeasurePart(ctx, net, p, e.Options(w.Resources), i, e.Parts)
}

// Merge finishes the measurement in a folder. While parts are missing there is no report.
func Merge(ctx context.Context, f *tasks.Folder, r tasks.Resources) (*sup.Report, []tasks.Missing, error) {
	e, parts, missing, err := tasks.ResultsOf[sup.Part, *Eval](f, "eval")
	if err != nil || len(missing) > 0 {
		return nil, missing, err
	}
	report, err := tasks.Conclusion(f, func() (*sup.Report, error) {
		net, p, err := e.Subject(ctx)
		if err != nil {
			return nil, err
		}
		o := e.Options(r)
		o.Parts = parts
		return sup.Measure(ctx, net, p, o)
	})
	return report, missing, err
}
