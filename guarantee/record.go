package guarantee

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A Kind is the sort of construction that made a network.
type Kind string

// The kinds. All but the last two are also the names of methods.
const (
	Continuous    Kind = "continuous"
	Smooth        Kind = "smooth"
	Composed      Kind = "composed"
	Yarotsky      Kind = "yarotsky"
	Chebyshev     Kind = "chebyshev"
	Interpolation Kind = "interpolation"
	Exact         Kind = "exact"
	Memorized     Kind = "memorized"
	Fitted        Kind = "fitted"
)

// Counts returns what a record of this kind counts as its Cells.
func (k Kind) Counts() string {
	return cmp.Or(map[Kind]string{Yarotsky: "node", Interpolation: "node", Chebyshev: "coefficient", Exact: "ReLU", Memorized: "point"}[k], "cell")
}

// A Theorem is what a paper promises. What it does not state is nil.
type Theorem struct {
	Name  string   `json:"name"`
	Width *int     `json:"width"`
	Depth *int     `json:"depth"`
	Error *float64 `json:"error"`
	// Norm is that of Error, such as L2, unless it is the sup norm.
	Norm string `json:"norm,omitempty"`
	// Estimated says that Error rests on a modulus of continuity that was
	// estimated from samples, which can only be too small.
	Estimated bool `json:"estimated"`
	// MaxWeight is the largest magnitude that it allows a weight or a bias.
	MaxWeight *float64 `json:"max_weight"`
	// InClass says that the network is within the Width, the Depth and the MaxWeight. It is nil
	// if the theorem has no class, and in a file of the first version.
	InClass *bool `json:"in_class"`
}

// A Record says how a network was made and what is proved about it. It holds
// only for the weights, the target and the set that it was made for: see [Record.Covers].
type Record struct {
	Kind    Kind    `json:"kind"`
	Theorem Theorem `json:"theorem"`
	// Spec is the problem as it was typed, or nil if it was made from Go values.
	Spec *problem.Spec `json:"spec"`
	// N and L are the theorem's parameters.
	N int `json:"N"`
	L int `json:"L"`
	// Smoothness is the s of a smooth construction.
	Smoothness float64 `json:"smoothness,omitempty"`
	// Dimension is at least that of the set. For a composition, it and
	// Smoothness are those of the [Hardest] component.
	Dimension float64 `json:"dimension,omitempty"`
	// Resolution is the spacing of a memorizing network's outputs.
	Resolution float64 `json:"resolution,omitempty"`
	// Layout is nil for a continuous construction.
	Layout *Layout `json:"layout,omitempty"`
	// Cells counts the cells that one copy stores, or the points that are memorized. See also [Kind.Counts].
	Cells int64 `json:"cells"`
	// Sampled counts the target's values and derivatives that a classical construction was made from.
	Sampled int64 `json:"sampled,omitempty"`
	// Saturated says that a larger N or L would not help: the grid can be no finer, or
	// the words are too short for what it would gain.
	Saturated bool `json:"saturated,omitempty"`
	// Components are those of a composition, in order. Cells is then their sum.
	Components []Component `json:"components,omitempty"`
	// Grid is zero unless the network has one grid of cells with ramps between them.
	Grid Grid `json:"grid,omitzero"`
	// Upper is a proved bound on the error over the whole set, for the network in
	// exact arithmetic. It is nil if there is none, and a note says why.
	Upper *float64 `json:"upper"`
	// WhyUnproved is that note.
	WhyUnproved string `json:"why_unproved,omitempty"`
	// UpperOffRamps is the bound away from the ramps, for a network without smoothing.
	UpperOffRamps *float64 `json:"upper_off_ramps,omitempty"`
	// Suspects are up to 64 points of the set where the proof saw the worst errors,
	// the worst first.
	Suspects [][]float64 `json:"suspects,omitempty"`
	// Scales has, for each layer, the power of two by which each neuron was divided, if the
	// weights were bounded without being asked.
	Scales [][]int `json:"scales,omitempty"`
	// Stages say which layers do what. Only [Record.StagesOf] checks them against a network.
	Stages []Stage `json:"stages,omitempty"`
	// Chosen is set if the network was sized by an error or a budget.
	Chosen *Choice `json:"chosen,omitempty"`
	// Notes are sentences for a report.
	Notes []string `json:"notes,omitempty"`
	// Weights is the network's Hash, and Problem the problem's Fingerprint.
	Weights string `json:"weights"`
	Problem string `json:"problem"`
}

// MetaKey is where a network's Meta holds its guarantee.
const MetaKey = "guarantee"

// Of returns the record that a construction left with a network, or nil
// if there is none.
func Of(n *network.Network) (*Record, error) {
	if n == nil {
		return nil, n.Validate()
	}
	record, ok := n.Meta[MetaKey]
	if !ok {
		return nil, nil
	}
	g := &Record{}
	err := json.Unmarshal([]byte(record), g)
	if err == nil {
		g.Kind = cmp.Or(g.Kind, g.inferKind())
		err = g.validate(n.Inputs)
	}
	if err != nil {
		return nil, damaged(err)
	}
	return g, nil
}

func damaged(err error) error {
	return refusal.Errorf("the network's %q record is damaged: %w; construct the network again, or remove that metadata key", MetaKey, err)
}

// inferKind is for the files that were saved before records had a kind.
func (g *Record) inferKind() Kind {
	switch {
	case len(g.Components) > 0:
		return Composed
	case g.Resolution > 0:
		return Memorized
	case g.Smoothness > 0:
		return Smooth
	case g.Layout != nil:
		return Fitted
	}
	return Continuous
}

func (g *Record) validate(inputs int) error {
	for _, x := range g.Suspects {
		if len(x) != inputs {
			return fmt.Errorf("it has a point with %d coordinates, and the network has %d inputs", len(x), inputs)
		}
	}
	if g.Grid.K == 0 && !slices.Contains([]Kind{Continuous, Smooth, Fitted}, g.Kind) {
		return nil // the others need no grid
	}
	return g.Grid.validate(inputs)
}

// Covers reports whether the guarantee was made for these weights, this target
// and this set.
func (g *Record) Covers(n *network.Network, p problem.Problem) (ok bool, whyNot string) {
	if g == nil || n.Validate() != nil {
		return false, "there is no constructed network"
	}
	switch fingerprint := p.Fingerprint(); {
	case g.Weights != n.Hash():
		return false, "the weights have changed since the network was constructed"
	case g.Upper == nil && g.Spec != nil && p.Spec != nil && g.Spec.Digest != "" && g.Spec.Digest == p.Spec.Digest:
		return true, "" // a few equal values would not carry a bound, but there is none
	case g.Problem == "":
		return false, "the network was not constructed from a formula"
	case fingerprint == "":
		return false, "a Go function cannot be matched with the formula that the network was constructed for"
	case g.Problem != fingerprint:
		return false, "the network was constructed for another target or set"
	}
	return true, ""
}

// A Choice is what a search settled on.
type Choice struct {
	Method     string  `json:"method"`
	Smoothness float64 `json:"smoothness"`
	// K is the number of cells along each side of the set's box, or 0 if there is no one grid.
	K int `json:"K,omitempty"`
	// RunnerUp is the best of the other methods, if any could have met the request.
	RunnerUp *RunnerUp `json:"runner_up,omitempty"`
}

// A RunnerUp is what the second best method would have cost.
type RunnerUp struct {
	Method   string  `json:"method"`
	Nonzeros int     `json:"nonzeros"`
	Error    float64 `json:"error"`
	// Forecast says that its network was not built, so that both figures are estimates.
	Forecast bool `json:"forecast"`
}

// A Layout says how one of Nagler and Langer's networks stores its numbers.
type Layout struct {
	// Degree is that of the polynomials, and Coefficients the numbers in each.
	Degree       int `json:"degree"`
	Coefficients int `json:"coefficients"`
	// Slabs is the number of parts of the table that are searched one after another.
	Slabs int `json:"slabs"`
	// Packing entries of at most FieldBits bits share a weight.
	Packing   int `json:"packing"`
	FieldBits int `json:"field_bits"`
	// KeyBits is the length of the longest key.
	KeyBits int `json:"key_bits,omitempty"`
	// DigitBits is the length of a digit, if the words are in a gapped alphabet.
	DigitBits int `json:"digit_bits,omitempty"`
}
