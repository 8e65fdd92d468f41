package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/engine/enginetest"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/throughput"
)

var precisions = []engine.Precision{engine.Float64, engine.Float32}

func (c *checker) conformance(ctx context.Context, cards []string) {
	fmt.Fprint(c, "\n## Conformance, in float64 and float32\n\n")
	for _, card := range cards {
		for _, check := range enginetest.Checks {
			var err error
			for _, precision := range precisions {
				if failure := check.Run(ctx, engine.Options{Device: card, Precision: precision}); failure != nil {
					err = errors.Join(err, fmt.Errorf("in %s: %w", precision, failure))
				}
			}
			c.record(card+", "+check.Name, "ok", err)
		}
	}
}

func (c *checker) evals(ctx context.Context) {
	fmt.Fprint(c, "\n## Against the CPU\n\n")
	names, points := throughput.Suite(), int64(1<<20)
	if c.simulated {
		names, points = names[:1], 1<<12
	}
	for _, name := range names {
		found, err := againstCPU(ctx, name, points)
		c.record(name, found, err)
	}
}

// againstCPU compares a standard network's outputs and, if it has a target, its eval.
func againstCPU(ctx context.Context, name string, points int64) (found string, err error) {
	standard, err := throughput.Standard(ctx, name, 0, 1)
	if err != nil || !standard.Network.FitsFloat64() {
		return "runs on the CPU, in exact arithmetic", err
	}
	net := standard.Network
	x := standard.Points.Coordinates[:int(min(points, standard.Points.Len()))*net.Inputs]
	for _, precision := range precisions {
		want := make([]float64, len(x)/net.Inputs*net.Outputs())
		if err := errors.Join(
			enginetest.With(ctx, net, nil, engine.Options{Device: "cpu", Precision: precision}, func(p *engine.Program) error { return p.Predict(ctx, x, want) }),
			enginetest.With(ctx, net, nil, engine.Options{Device: "cuda", Precision: precision}, func(p *engine.Program) error { return enginetest.Predicts(ctx, p, x, want) }),
		); err != nil {
			return "", fmt.Errorf("in %s: %w", precision, err)
		}
	}
	found = fmt.Sprintf("the same bits at %s points", humanize.Comma(int64(len(x)/net.Inputs)))
	if construct.SpecOf(net).Target == "" {
		return found, nil
	}
	cpu, cpuErr := eval(ctx, standard, "cpu", points)
	gpu, gpuErr := eval(ctx, standard, "cuda", points)
	if err := errors.Join(cpuErr, gpuErr); err != nil {
		return "", err
	}
	// The target's sin and exp may differ in the last place, and so may the order of two points.
	for _, pair := range [][2]*float64{{cpu.Sup.Lower, gpu.Sup.Lower}, {cpu.L2, gpu.L2}, {cpu.Run.MaxError, gpu.Run.MaxError}} {
		if pair[0] == nil || pair[1] == nil || !(math.Abs(*pair[0]-*pair[1]) <= 1e-6**pair[0]) {
			return "", fmt.Errorf("eval gives another sup, L2 or largest error than the CPU: %v %v", deref(pair[1]), deref(pair[0]))
		}
	}
	return fmt.Sprintf("%s; the same sup error, %.6g, and L2 error, %.6g", found, *gpu.Sup.Lower, *gpu.L2), nil
}

func deref(v *float64) any {
	if v == nil {
		return nil
	}
	return *v
}

func eval(ctx context.Context, c throughput.Case, device string, samples int64) (*sup.Report, error) {
	p, err := construct.SpecOf(c.Network).Resolve()
	if err != nil {
		return nil, err
	}
	return sup.Measure(ctx, c.Network, p, sup.Options{Engine: engine.Options{Device: device}, Samples: samples})
}

func (c *checker) speeds(ctx context.Context) {
	fmt.Fprint(c, "\n## Speed, in points a second\n\n")
	for _, name := range throughput.Suite() {
		standard, err := throughput.Standard(ctx, name, 0, 0)
		if err == nil && !standard.Network.FitsFloat64() {
			continue
		}
		found := "predict, host to host:"
		for _, precision := range precisions {
			var row throughput.Row
			if err == nil {
				row, err = throughput.Measure(ctx, standard, throughput.Options{Engine: engine.Options{Device: "cuda", Precision: precision}, Time: time.Second / 2})
			}
			if found += fmt.Sprintf(" %s in %s", humanize.SIWithDigits(row.PointsPerSecond, 1, ""), precision); err == nil && precision == engine.Float64 {
				var text string
				text, err = timeEval(ctx, standard, row.PointsPerSecond)
				found += text + ";"
			}
		}
		c.record(name, found, err)
	}
	found, err := interrupts(ctx)
	c.record("an interrupted eval", found, err)
}

// timeEval runs a billion samples, or fewer on a card that would take over 20 s for them.
func timeEval(ctx context.Context, c throughput.Case, rate float64) (string, error) {
	if construct.SpecOf(c.Network).Target == "" {
		return "", nil
	}
	samples, began := int64(min(1e9, 20*rate)), time.Now()
	report, err := eval(ctx, c, "cuda", samples)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf(" (eval: %s, and %.2f s in all for %.2g samples)", humanize.SIWithDigits(*report.Run.PointsPerSecond, 1, ""), time.Since(began).Seconds(), float64(samples)), nil
}

func interrupts(ctx context.Context) (string, error) {
	standard, err := throughput.Standard(ctx, "wave2d", 1, 0)
	if err != nil {
		return "", err
	}
	deadline := time.Now().Add(time.Second)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	_, err = eval(ctx, standard, "cuda", 1e13)
	late := time.Since(deadline)
	if !errors.Is(err, context.DeadlineExceeded) || late > time.Second {
		return "", errors.Join(fmt.Errorf("it went on for %v", late), err)
	}
	return fmt.Sprintf("stops in %d ms", late.Milliseconds()), nil
}
