package enginetest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/bytecode"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/network"
)

func box(dim int) domain.Box { return domain.Cube(dim, -0.9, 0.8) }

func listed(points domain.Points) *domain.List {
	list := &domain.List{Dims: points.Dim()}
	for i := range points.Len() {
		list.Coordinates = append(list.Coordinates, domain.PointAt(points, i)...)
	}
	return list
}

// summarizes compares Measure with a plain loop over Predict and the target.
func summarizes(ctx context.Context, p *engine.Program, target formula.Target, points domain.Points, tolerance float64) (*engine.Summary, error) {
	list, y := listed(points), make([]float64, points.Len())
	got, err := p.Measure(ctx, engine.Measurement{Points: points, P: 3.5, Keep: 2})
	if err = errors.Join(err, p.Predict(ctx, list.Coordinates, y)); err != nil {
		return nil, err
	}
	var worst int64
	var largest, squares, powers float64
	for i := range y {
		e := math.Abs(y[i] - target.At(list.Row(i)))
		squares, powers = squares+e*e, powers+math.Pow(e, 3.5)
		if e > largest {
			worst, largest = int64(i), e
		}
	}
	n := float64(len(y))
	l2, lp := math.Sqrt(squares/n), math.Pow(powers/n, 1/3.5)
	near := func(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance*b }
	if got.Points != points.Len() || got.Worst[0].Index != worst || !near(got.Max(), largest, tolerance) || !near(got.L2, l2, 1e-12) || !near(got.Lp, lp, 1e-12) {
		return nil, fmt.Errorf("the summary is %+v, and a plain loop gives %v at point %d, L2 %v, Lp %v", *got, largest, worst, l2, lp)
	}
	return got, nil
}

// summaries uses a target that every device rounds alike, so the points must have the same bits too.
func summaries(ctx context.Context, o engine.Options) error {
	target, err := formula.Parse("x1*x1/3 - 0.1*x1")
	if err != nil {
		return err
	}
	for _, dim := range []int{1, 2, 3, 70} {
		points := box(dim).Sample(int64(1+5000/dim), uint64(dim))
		if dim == 2 {
			points = box(dim).Sample(35_000, 2)
		}
		var results []*engine.Summary
		for _, o.Threads = range []int{1, 3} {
			err := With(ctx, reference.Dense(6, dim, 5, 1), target, o, func(p *engine.Program) error {
				summary, err := summarizes(ctx, p, target, points, 0)
				results = append(results, summary)
				_, listErr := summarizes(ctx, p, target, listed(points), 0)
				return errors.Join(err, listErr)
			})
			if err != nil {
				return fmt.Errorf("dimension %d: %w", dim, err)
			}
		}
		if !reflect.DeepEqual(results[0], results[1]) {
			return fmt.Errorf("dimension %d: one thread gives %+v, and three give %+v", dim, results[0], results[1])
		}
	}
	return nil
}

// operationTargets use every bytecode.Op between them.
var operationTargets = []string{
	"min(x, y) + 2*max(x, y/3) - abs(-x) + floor(3*y)", "(x+2)^y + atan2(x, y)", "x < y ? x : (x <= 0.3 ? 2*y : (floor(4*x) == 2 ? 3 : x))",
	"sqrt(x+1) + cbrt(y)", "exp(x) + 2*expm1(y)", "log(x+1) + 2*log1p(y)", "sin(40*x) + 2*cos(y) + 3*sinc(5*x)",
	"asin(x) + 2*acos(y)", "sinh(x) + 2*cosh(y)", "tanh(x) + 2*erf(y)",
	"erfc(x) + 2*sech(y)", "asinh(x) + 2*acosh(2 + y)", "atanh(x/2)", "sigmoid(x) + 2*softplus(y)",
}

func operations(ctx context.Context, o engine.Options) error {
	used := map[bytecode.Op]bool{}
	net := reference.Dense(7, 2, 3, 1)
	for _, source := range operationTargets {
		target, err := formula.Parse(source)
		if err != nil {
			return err
		}
		for _, step := range formula.Compile(target).Steps {
			used[step.Op] = true
		}
		if err := errors.Join(measures(ctx, net, target, o), measures(ctx, net, formula.Func(target.At), o)); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
	}
	if len(used) != bytecode.NumOps {
		return fmt.Errorf("the suite tries %d of the %d operations: %v", len(used), bytecode.NumOps, used)
	}
	return nil
}

func measures(ctx context.Context, net *network.Network, target formula.Target, o engine.Options) error {
	return With(ctx, net, target, o, func(p *engine.Program) error {
		_, err := summarizes(ctx, p, target, box(2).Sample(1100, 1), 1e-13)
		return err
	})
}

func notFinite(ctx context.Context, o engine.Options) error {
	target, err := formula.Parse("min(1, sqrt(0.7 - x))")
	if err != nil {
		return err
	}
	return With(ctx, reference.Dense(8, 1, 3, 1), target, o, func(p *engine.Program) error {
		_, err := p.Measure(ctx, engine.Measurement{Points: box(1).Sample(5000, 1)})
		if bad, ok := errors.AsType[*engine.TargetError](err); !ok || !(bad.Point[0] > 0.7) {
			return errors.Join(errors.New("no point past 0.7 was named"), err)
		}
		return nil
	})
}
