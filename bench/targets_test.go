//go:build acceptance

package main

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/throughput"
	"github.com/evalgpu/evalgpu/internal/benchcase"
	"github.com/evalgpu/evalgpu/internal/provenance"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/network"
)

// Each benchmark here reports a ratio, and fails if that misses its target. They need an idle machine.

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func atLeast(b *testing.B, name string, got, want float64) {
	b.Helper()
	b.ReportMetric(got, name)
	if !(got >= want) {
		b.Errorf("%s is %.3g, and should be at least %v", name, got, want)
	}
}

func atMost(b *testing.B, name string, got, want float64) {
	b.Helper()
	b.ReportMetric(got, name)
	if !(got <= want) {
		b.Errorf("%s is %.3g, and should be at most %v", name, got, want)
	}
}

// against races a standard case, with the reference network of that name if asked.
func against(b *testing.B, name string, useReference bool) float64 {
	python := os.Getenv("PEERS_PYTHON")
	if python == "" {
		b.Skip("PEERS_PYTHON is not set")
	}
	c := must(benchcase.Standard(b.Context(), name, 0, 0))
	if useReference {
		c.Network = must(network.Load(reference.Shared(b, "networks/"+name+".safetensors")))
	}
	result := must(race{python, "cpu", 300 * time.Millisecond}.run(b.Context(), c))
	b.Logf("%s: %s beside %s", name, si(result.own.PointsPerSecond), result.peers)
	return result.ratio()
}

// geometricMean is that of the ratios on the four constructed networks.
func geometricMean(b *testing.B, useReference bool) float64 {
	var ratios []float64
	for _, name := range constructed {
		ratio := against(b, name, useReference)
		atLeast(b, name, ratio, 8)
		ratios = append(ratios, ratio)
	}
	return stat.GeometricMean(ratios, nil)
}

func BenchmarkTargetReferenceNetworks(b *testing.B) {
	atLeast(b, "geometric-mean", geometricMean(b, true), 15)
	atLeast(b, "deep1d", against(b, "deep1d", true), 20)
}

func BenchmarkTargetConstructedNetworks(b *testing.B) {
	atLeast(b, "geometric-mean", geometricMean(b, false), 40)
}

func BenchmarkTargetDenseNetworks(b *testing.B) {
	for name, want := range map[string]float64{"dense-2-64x8": 1.2, "dense-2-256x8": 1.2, "dense-64-256x8": 0.9} {
		atLeast(b, name, against(b, name, false), want)
	}
}

func BenchmarkTargetMainJob(b *testing.B) {
	c := must(benchcase.Standard(b.Context(), "wave2d", 0, 0))
	bare := func(threads int) float64 {
		return must(throughput.Measure(b.Context(), c, throughput.Options{Engine: engine.Options{Device: "cpu", Threads: threads}, Time: 3 * time.Second})).PointsPerSecond
	}
	atLeast(b, "two-cores", bare(2)/bare(1), 1.8)
	const samples = 1e8
	began := time.Now()
	p := must(provenance.SpecOf(c.Network).Resolve())
	built := must(recipe.Recipe{N: 16, L: 8}.Build(b.Context(), p))
	must(sup.Measure(b.Context(), built.Network, p, sup.Options{Engine: engine.Options{Device: "cpu"}, Samples: samples}))
	atLeast(b, "eval-over-engine", samples/time.Since(began).Seconds()/bare(0), 0.7)
}

// cost returns the median time of some work, and the memory that it allocates. Short work is repeated for a second.
func cost(work func()) (seconds, bytes float64) {
	var times []time.Duration
	var before, after runtime.MemStats
	for start := time.Now(); len(times) < 5 || time.Since(start) < time.Second; {
		runtime.GC()
		runtime.ReadMemStats(&before)
		began := time.Now()
		work()
		times = append(times, time.Since(began))
		runtime.ReadMemStats(&after)
	}
	slices.SortFunc(times, cmp.Compare)
	return times[len(times)/2].Seconds(), float64(after.TotalAlloc - before.TotalAlloc)
}

func BenchmarkTargetTenTimesTheSize(b *testing.B) {
	ctx, cpu := b.Context(), engine.Options{Device: "cpu"}
	p := must(problem.Spec{Target: "sin(2*pi*x1)*cos(pi*x2)"}.Resolve())
	dense := func(large bool) *network.Network {
		return reference.Dense(1, slices.Concat([]int{2}, slices.Repeat([]int{128}, map[bool]int{false: 5, true: 41}[large]), []int{1})...)
	}
	evaluating := func(net *network.Network, points int64) func() {
		program := must(engine.Load(ctx, net, p.Target, cpu))
		b.Cleanup(func() { _ = program.Close() })
		return func() { must(program.Measure(ctx, engine.Measurement{Points: p.Set.Sample(points, 0)})) }
	}
	longWords := must(recipe.Recipe{N: 4, L: 8, Smoothness: 2, WordBits: construct.NoWordLimit}.Build(ctx, p)).Network
	for name, job := range map[string]func(large bool) func(){
		"cells": func(large bool) func() { // the cells grow as N²
			r := map[bool]recipe.Recipe{false: {N: 25, L: 6}, true: {N: 78, L: 6}}[large]
			return func() { must(r.Build(ctx, p)) }
		},
		"compiled-weights": func(large bool) func() {
			net := dense(large)
			return func() { _ = must(engine.Load(ctx, net, nil, cpu)).Close() }
		},
		"evaluated-weights": func(large bool) func() { return evaluating(dense(large), 1e5) },
		"points":            func(large bool) func() { return evaluating(dense(false), map[bool]int64{false: 1e5, true: 1e6}[large]) },
		"exact-points":      func(large bool) func() { return evaluating(longWords, map[bool]int64{false: 1e5, true: 1e6}[large]) },
	} {
		smallTime, smallBytes := cost(job(false))
		largeTime, largeBytes := cost(job(true))
		atMost(b, name+"-time", largeTime/smallTime, 12)
		atMost(b, name+"-memory", largeBytes/smallBytes, 12)
	}
}
