package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/train"
)

func (c *checker) training(ctx context.Context) {
	fmt.Fprint(c, "\n## Training, with batches of 256\n\n")
	shapes, steps := []string{"64x4", "64x36", "256x8"}, 500
	if c.simulated {
		shapes, steps = shapes[:1], 3
	}
	for _, hidden := range shapes {
		for _, precision := range precisions {
			found, err := c.trainBoth(ctx, hidden, steps, precision)
			c.record(fmt.Sprintf("%s in %s", hidden, precision), found, err)
		}
	}
}

// trainBoth fails unless the GPU ends with the CPU's weights. The times include the start and the compiler.
func (c *checker) trainBoth(ctx context.Context, hidden string, steps int, precision engine.Precision) (string, error) {
	p, problemErr := problem.Spec{Target: "sin(2*pi*x)"}.Resolve()
	widths, widthsErr := train.ParseHidden(hidden)
	run := func(device string, steps int) (*train.Result, error) {
		return train.Run(ctx, train.Job{Problem: p, Options: train.Options{Hidden: widths, Steps: steps}, Engine: engine.Options{Device: device, Precision: precision}})
	}
	cpu, cpuErr := run("cpu", steps)
	gpu, gpuErr := run("cuda", steps)
	if err := errors.Join(problemErr, widthsErr, cpuErr, gpuErr); err != nil {
		return "", err
	}
	if cpu.Network == nil || gpu.Network == nil || cpu.Network.Hash() != gpu.Network.Hash() {
		return "", fmt.Errorf("after %d steps the weights are not the CPU's", steps)
	}
	found := fmt.Sprintf("the CPU's weights after %d steps", steps)
	if c.simulated {
		return found, nil
	}
	long, err := run("cuda", train.DefaultSteps)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s; %.0f steps a second, and %.0f on the %s", found, float64(long.Step)/long.Seconds, float64(steps)/cpu.Seconds, cpu.Device), nil
}
