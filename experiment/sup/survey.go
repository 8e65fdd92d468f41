package sup

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A stratum is a family of points. Those with a weight partition the set's
// measure. Those without only look for the maximum.
type stratum struct {
	points domain.Points
	weight float64
}

// A candidate is a point with a large error.
type candidate struct {
	x   []float64
	err float64
	// u is x in the coordinates of the sample's chart, if it came from there.
	u []float64
}

func worstFirst(a, b candidate) int { return cmp.Compare(b.err, a.err) }

// findings are what one program saw of one output over all the strata.
type findings struct {
	points  int64
	l2, lp  float64
	worst   []candidate
	devices string
	seconds float64
}

// keptPerStratum is how many of a stratum's worst points go on to the search.
const keptPerStratum = 12

// survey runs the points, unless it is given parts that did. It returns the findings for each output.
func (m *measurement) survey(ctx context.Context, p *engine.Program, samples int64, parts ...*Part) ([]findings, error) {
	strata, err := m.strata(ctx, samples)
	if err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		return m.surveyStrata(ctx, p, strata)
	}
	if len(m.outputs) > 1 || slices.ContainsFunc(parts, func(part *Part) bool { return part == nil || len(part.Strata) != len(strata) }) {
		return nil, refusal.Errorf("the parts are not those of this measurement")
	}
	f, err := m.merge(strata, parts)
	return []findings{f}, err
}

func (m *measurement) surveyStrata(ctx context.Context, p *engine.Program, strata []stratum) ([]findings, error) {
	wholes, err := m.runPart(ctx, p, strata, 0, 1)
	found := make([]findings, len(wholes))
	for k := 0; err == nil && k < len(wholes); k++ {
		found[k], err = m.merge(strata, wholes[k:k+1])
	}
	return found, err
}

// merge joins the parts of one output.
func (m *measurement) merge(strata []stratum, parts []*Part) (f findings, err error) {
	f.devices, f.seconds = spent(parts)
	for i, s := range strata {
		var sums []*engine.Part
		for _, part := range parts {
			sums = append(sums, part.Strata[i])
		}
		summary, err := m.surveyOf(s).Merge(sums...)
		if err != nil {
			return f, err
		}
		f.points += summary.Points
		if s.weight > 0 {
			f.l2, f.lp = addNorm(f.l2, summary.L2, s.weight, 2), addNorm(f.lp, summary.Lp, s.weight, m.P)
		}
		for _, peak := range summary.Worst {
			c := candidateAt(s.points, peak.Index)
			c.err = peak.Error
			f.worst = append(f.worst, c)
		}
	}
	slices.SortStableFunc(f.worst, worstFirst)
	return f, nil
}

// addNorm returns (sum^p + weight·part^p)^(1/p), which the powers themselves might overflow.
func addNorm(sum, part, weight, p float64) float64 {
	larger := max(sum, part)
	if larger == 0 || math.IsInf(larger, 0) {
		return larger
	}
	return larger * math.Pow(math.Pow(sum/larger, p)+weight*math.Pow(part/larger, p), 1/p)
}

func candidateAt(points domain.Points, index int64) candidate {
	c := candidate{x: domain.PointAt(points, index)}
	if s, ok := points.(*domain.Stratified); ok {
		c.u = make([]float64, s.Chart.Inputs)
		s.Unit(index, 1, c.u, 1)
	}
	return c
}

// sampleStrata returns the strata that have a weight.
func (m *measurement) sampleStrata(samples int64) []stratum {
	if domain.IsBox(m.Set) && hasOpenRamps(m.grid) {
		return rampStrata(m.Set.Bounds(), m.grid, samples, m.Seed)
	}
	return []stratum{{m.Set.Sample(samples, m.Seed), 1}}
}

// strata returns the sample of the set and, beside it, the places that a sample misses.
func (m *measurement) strata(ctx context.Context, samples int64) ([]stratum, error) {
	strata := m.sampleStrata(samples)
	if domain.IsBox(m.Set) {
		for _, points := range coverPoints(m.Set.Bounds(), m.grid, samples, m.Seed) {
			strata = append(strata, stratum{points: points})
		}
	} else if _, isFinite := m.Set.(domain.Finite); !isFinite && m.grid != nil {
		points, err := setCover(ctx, m.Set, m.grid, samples, m.Seed)
		if err != nil {
			return nil, err
		}
		strata = append(strata, stratum{points: points})
	}
	if region, ok := m.Set.(domain.Constrained); ok {
		const samplesPerBoundaryPoint = 32
		strata = append(strata, stratum{points: region.Boundary(min(max(samples/samplesPerBoundaryPoint, 1<<10), 1<<22), m.Seed)})
		for _, points := range coverPoints(region.Bounds(), m.grid, samples, m.Seed) {
			strata = append(strata, stratum{points: region.Among(points)})
		}
	}
	for _, x := range m.suspects {
		strata = append(strata, stratum{points: &domain.List{Dims: len(x), Coordinates: x}})
	}
	return strata, nil
}
