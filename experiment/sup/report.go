package sup

import (
	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/lowerbound"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/network"
)

// A Report is what is known of a network's error. What is not known is nil.
type Report struct {
	Target  string       `json:"target"`
	Set     string       `json:"set"`
	Network network.Size `json:"network"`
	// ModelSize is set if Network is the ReLU form of an imported model that has another size.
	ModelSize *network.ModelSize `json:"model_size,omitempty"`
	// Kind, Theorem and Cells are set if a construction's guarantee holds. The kind says what Cells counts.
	Kind    guarantee.Kind     `json:"kind,omitempty"`
	Theorem *guarantee.Theorem `json:"theorem"`
	Cells   *int64             `json:"cells"`
	// Components are those of a composition.
	Components []guarantee.Component `json:"components,omitempty"`
	// Sup is the largest error of any output.
	Sup Bracket `json:"sup"`
	// Outputs is set if there are several. The report's means are then over the outputs too.
	Outputs []Output `json:"outputs,omitempty"`
	// Verdict says whether the sup error is at most Below, if that was asked.
	Below   float64 `json:"below,omitempty"`
	Verdict Verdict `json:"verdict,omitempty"`
	// Data is set by [MeasureTable].
	Data *TableError `json:"data,omitempty"`
	// Chosen is set if the network was sized by an error or a budget.
	Chosen *guarantee.Choice `json:"chosen"`
	// LowerBounds say how large an architecture must be to reach the proved error on a whole class of targets.
	LowerBounds *lowerbound.Bounds `json:"lower_bounds"`
	// L2 is the root mean square error over the set, estimated in Run's precision. Like
	// Lp's Error it is nil where a spike that the sample cannot weigh may rule it.
	L2  *float64 `json:"l2"`
	Lp  *Lp      `json:"lp"`
	Run *Run     `json:"run"`
	// Notes are sentences that qualify the figures.
	Notes []string `json:"notes"`
}

// An Output is the error of one of a network's outputs. Its fields are as in a [Report].
type Output struct {
	Target string      `json:"target"`
	Sup    Bracket     `json:"sup"`
	L2     *float64    `json:"l2"`
	Lp     *Lp         `json:"lp"`
	Data   *TableError `json:"data,omitempty"`
}

// Worst returns the output, counted from 0, whose witness is the report's.
func (r *Report) Worst() (worst int) {
	for k := 0; r != nil && k < len(r.Outputs); k++ {
		if exceeds(r.Outputs[k].Sup.Lower, r.Outputs[worst].Sup.Lower) {
			worst = k
		}
	}
	return worst
}

// A Verdict says whether the sup error is at most some bound.
type Verdict string

// The verdicts.
const (
	Proved  Verdict = "proved"  // the upper end is at most the bound
	Refuted Verdict = "refuted" // the error at the witness exceeds it
	Unknown Verdict = "unknown"
)

// A Bracket encloses the sup error.
type Bracket struct {
	// Lower is the error at the witness At, rounded down.
	Lower *float64  `json:"lower"`
	At    []float64 `json:"at"`
	Upper *float64  `json:"upper"`
	Proof *Proof    `json:"proof"`
	// Weights is set if the proof from the weights ran, whether or not Upper is its bound.
	Weights *Attempt `json:"weights"`
	// Float32 is set for a model that was imported in float32. The other fields concern it in real numbers.
	Float32 *Float32Bracket `json:"float32"`
}

// A Proof says what an upper bound rests on.
type Proof string

const (
	// ByConstruction is the bound that a construction proved for its own network.
	ByConstruction Proof = "construction"
	// ByWeights is the bound of package proof, which knows only the weights.
	ByWeights Proof = "weights"
)

// An Lp is the mean error with another exponent than 2.
type Lp struct {
	P     float64  `json:"p"`
	Error *float64 `json:"error"`
}

// A Run is what the engine did and saw.
type Run struct {
	Device    string           `json:"device"`
	Precision engine.Precision `json:"precision"`
	Seed      uint64           `json:"seed"`
	// Points counts the samples and the points of the cover.
	Points          int64    `json:"points"`
	PointsPerSecond *float64 `json:"points_per_second"`
	// MaxError is the largest error as seen in Precision, or nil if the network overflowed.
	MaxError *float64 `json:"max_error"`
}

// Describe reports on a construction's network without running it. The target and the set are for people to read.
func Describe(r *construct.Result, target, set string) *Report {
	if r == nil || r.Network == nil || r.Guarantee == nil {
		return nil
	}
	report := &Report{Target: target, Set: set, Network: r.Network.Size(), Notes: []string{}}
	report.adopt(r.Network, r.Guarantee)
	return report
}

func newReport(net *network.Network, set string) *Report {
	return &Report{Set: set, Network: net.Size(), ModelSize: net.ModelSize(), Notes: []string{}}
}

// adopt takes over a guarantee that is known to hold.
func (r *Report) adopt(net *network.Network, g *guarantee.Record) {
	r.LowerBounds = lowerbound.Of(net, g)
	r.Theorem, r.Cells, r.Notes = &g.Theorem, &g.Cells, append(r.Notes, g.Notes...)
	r.Components = g.Components
	r.Kind, r.Chosen = g.Kind, g.Chosen
	if g.Upper != nil {
		r.Sup.Upper, r.Sup.Proof = g.Upper, new(ByConstruction)
	}
}
