package problem

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// resolveFunction is Resolve for a target that is known only by its values.
func (s Spec) resolveFunction() (Problem, error) {
	ctx := s.Context
	if ctx == nil {
		ctx = context.Background()
	}
	switch {
	case s.Function == nil:
		return Problem{}, refusal.Errorf("the target was %s, and a file never runs a program; give it again with `Function`", s.Target)
	case s.Target != "" && s.Digest == "":
		return Problem{}, refusal.Errorf("`Target` and `Function` both name the target; leave one out")
	case s.On == "":
		return Problem{}, refusal.Errorf("only a formula says how many variables it has; name the set, such as `On: \"[0,1]^2\"`")
	}
	set, err := s.parseSet(s.On)
	if err == nil {
		err = Problem{Target: s.Function, Set: set}.Validate()
	}
	if err != nil {
		return Problem{}, err
	}
	set, isometry, err := s.move(set)
	if err != nil {
		return Problem{}, err
	}
	p := Problem{Target: s.Function, Set: set, Spec: &s}
	if isometry != nil {
		p.Target = compose(s.Function, isometry.Inverse())
	}
	s.Context = nil
	if s.Digest == "" {
		s.Target = "a Go function"
		if named, ok := s.Function.(fmt.Stringer); ok {
			s.Target = named.String()
		}
		s.Digest, err = p.digest(ctx)
	}
	return p, err
}

// compose returns x ↦ f(inner[0](x), inner[1](x), …).
func compose(f formula.Target, inner []*formula.Formula) formula.BatchFunc {
	return func(ctx context.Context, x, y []float64) error {
		moved := make([]float64, 0, len(y)*len(inner))
		for point := range slices.Chunk(x, len(x)/len(y)) {
			for _, coordinate := range inner {
				moved = append(moved, coordinate.At(point))
			}
		}
		return formula.Values(ctx, f, moved, y)
	}
}

// digest hashes the set and a few values. It keeps 9 digits of each, since the last bits may differ between machines.
func (p Problem) digest(ctx context.Context) (string, error) {
	const probes = 32
	points := p.Set.Sample(probes, 0)
	var x []float64
	for i := range min(points.Len(), probes) {
		x = append(x, domain.PointAt(points, i)...)
	}
	values, err := p.Values(ctx, x)
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %.9g", domain.Fingerprint(p.Set), values))
	return hex.EncodeToString(sum[:8]), err
}
