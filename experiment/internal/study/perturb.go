package study

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/spread"
	"github.com/evalgpu/evalgpu/network"
)

// noiseLevels returns the σ for which each weight and bias is multiplied by 1 + σ·ξ,
// with independent standard normal ξ. The first is 0.
func noiseLevels() []float64 {
	levels := []float64{0}
	for exponent := -14; exponent < 0; exponent++ {
		levels = append(levels, math.Pow10(exponent))
	}
	return levels
}

// Perturbed is a network's error at each of a [Perturbation]'s Levels, for one draw of ξ. An
// entry is nil where the network overflowed.
type Perturbed struct {
	SupLower []*float64 `json:"sup_lower"`
	L2       []*float64 `json:"l2"`
}

// Perturbation is what noise on the weights does to a row's networks.
type Perturbation struct {
	// SupLower and L2 have an entry for each of Levels, over the draws of noise.
	Levels   []float64       `json:"levels"`
	SupLower []spread.Spread `json:"sup_lower"`
	L2       []spread.Spread `json:"l2"`
	// These are the largest level up to which an error stays within twice its own at
	// level 0. A diverged run survives none.
	SupSurvives spread.Spread `json:"sup_survives"`
	L2Survives  spread.Spread `json:"l2_survives"`
}

// perturbSamples is the most points for one level.
const perturbSamples = 1 << 14

func perturb(ctx context.Context, net *network.Network, p problem.Problem, o sup.Options, firstSeed uint64, draws int) ([]Perturbed, error) {
	o.Samples, o.Prove = min(cmp.Or(o.Samples, perturbSamples), perturbSamples), sup.ProveNever
	all := make([]Perturbed, draws)
	for i := range all {
		for _, level := range noiseLevels() {
			report, err := sup.Measure(ctx, withNoise(net, level, firstSeed+uint64(i)), p, o)
			if refusal.Is(err) { // the problem passed before, so this is an overflow
				report = &sup.Report{}
			} else if err != nil {
				return nil, err
			}
			all[i].SupLower, all[i].L2 = append(all[i].SupLower, report.Sup.Lower), append(all[i].L2, report.L2)
		}
	}
	return all, nil
}

// withNoise rounds the weights to float64 too. It keeps the network's records, which
// tell the search where the cells' walls were.
func withNoise(net *network.Network, level float64, seed uint64) *network.Network {
	if level == 0 {
		return net
	}
	random := rand.New(rand.NewPCG(seed, 0))
	shake := func(numbers network.Numbers) network.Numbers {
		values := make([]float64, numbers.Len())
		for i := range values {
			w := numbers.Float64(i)
			values[i] = math.FMA(w, level*random.NormFloat64(), w)
		}
		return network.Floats(values...)
	}
	noisy := &network.Network{Inputs: net.Inputs, Meta: net.Meta}
	for _, layer := range net.Layers {
		layer.Weights, layer.Bias = shake(layer.Weights), shake(layer.Bias)
		noisy.Layers = append(noisy.Layers, layer)
	}
	return noisy
}

// survived returns the spread of the largest level up to which an error stays within
// twice its first. Each of its figures is rounded down to a level.
func survived(draws []Perturbed, errorsOf func(Perturbed) []*float64) spread.Spread {
	s := spread.Of(draws, func(draw Perturbed) *float64 {
		errors, last := errorsOf(draw), 0
		for errors[0] != nil && last+1 < len(errors) && errors[last+1] != nil && *errors[last+1] <= 2**errors[0] {
			last++
		}
		return new(float64(last))
	})
	for _, index := range []*float64{s.Min, s.Median, s.Max, s.Mean} {
		if index != nil {
			*index = noiseLevels()[int(*index)]
		}
	}
	return s
}

func (p Perturbed) incomplete() bool {
	return len(p.SupLower) != len(noiseLevels()) || len(p.L2) != len(p.SupLower)
}

func perturbationOf(runs []*Run) *Perturbation {
	p := &Perturbation{Levels: noiseLevels()}
	var draws []Perturbed
	for _, run := range runs {
		draws = append(draws, run.Perturbed...)
		if run.Report == nil {
			none := make([]*float64, len(p.Levels))
			draws = append(draws, Perturbed{none, none})
		}
	}
	for i := range p.Levels {
		p.SupLower = append(p.SupLower, spread.Of(draws, func(d Perturbed) *float64 { return d.SupLower[i] }))
		p.L2 = append(p.L2, spread.Of(draws, func(d Perturbed) *float64 { return d.L2[i] }))
	}
	p.SupSurvives = survived(draws, func(d Perturbed) []*float64 { return d.SupLower })
	p.L2Survives = survived(draws, func(d Perturbed) []*float64 { return d.L2 })
	return p
}
