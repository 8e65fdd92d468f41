package throughput

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

const maxCoordinates = 1 << 28

// NewCase pairs a network with n points in random order, from the set that it
// remembers or else the unit cube. With n = 0 there are 2^20, or fewer if the
// network has very many inputs or needs exact arithmetic.
func NewCase(name string, net *network.Network, n int64, seed uint64) (Case, error) {
	if n == 0 {
		if n = min(1<<20, maxCoordinates/4/int64(net.Inputs)); !net.FitsFloat64() {
			n = min(n, 1<<12)
		}
	}
	if most := maxCoordinates / int64(net.Inputs+net.Outputs()); n < 0 || n > most {
		return Case{}, refusal.Errorf("the points are held in memory, so %s can be timed on at most %d", name, most)
	}
	set := domain.Set(domain.Cube(net.Inputs, 0, 1))
	if spec := construct.SpecOf(net); spec.On != "" {
		var err error
		if set, err = spec.ResolveSet(); err != nil {
			return Case{}, err
		}
	}
	return Case{name, net, Shuffled(set, int(n), seed)}, nil
}

type standard struct {
	name  string
	build func(context.Context) (*network.Network, error)
}

var suite = []standard{
	{"wave1d", continuous("sin(2*pi*x1)", 4, 4)},
	{"wave2d", continuous("sin(2*pi*x1)*cos(pi*x2)", 16, 8)},
}

func continuous(target string, n, l int) func(context.Context) (*network.Network, error) {
	return func(ctx context.Context) (*network.Network, error) {
		p, err := problem.Spec{Target: target}.Resolve()
		if err != nil {
			return nil, err
		}
		result, err := construct.Continuous(ctx, p, construct.ContinuousOptions{N: n, L: l})
		if err != nil {
			return nil, err
		}
		return result.Network, nil
	}
}

// Suite names the standard cases.
func Suite() []string {
	var names []string
	for _, s := range suite {
		names = append(names, s.name)
	}
	return names
}

// Standard builds the network of one of the [Suite], with points as from [NewCase].
func Standard(ctx context.Context, name string, n int64, seed uint64) (Case, error) {
	i := slices.Index(Suite(), name)
	if i < 0 {
		return Case{}, refusal.Errorf("there is no standard case %q; there are %v", name, Suite())
	}
	net, err := suite[i].build(ctx)
	if err != nil {
		return Case{}, err
	}
	return NewCase(name, net, n, seed)
}

// Named returns the case that a command line names: one of the [Suite], a network's
// FILE, or FILE=SET to say where its points come from.
func Named(ctx context.Context, name string) (Case, error) {
	if slices.Contains(Suite(), name) {
		return Standard(ctx, name, 0, 0)
	}
	path, on, hasSet := strings.Cut(name, "=")
	net, err := network.Load(path)
	if err != nil {
		return Case{}, err
	}
	c, err := NewCase(filepath.Base(path), net, 0, 0)
	if err != nil || !hasSet {
		return c, err
	}
	set, err := domain.Parse(on, domain.ReadOptions{})
	if err == nil {
		c.Points = Shuffled(set, int(c.Points.Len()), 0)
	}
	return c, err
}
