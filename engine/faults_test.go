//go:build gpu

package engine_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"gorgonia.org/cu"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/engine/enginetest"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// The tests here steer the stand-in driver through the environment. `make test-gpu` runs them.

var onGPU = engine.Options{Device: "cuda"}

func needStandIn(t *testing.T) {
	if first := engine.Devices()[0]; !first.Simulated {
		t.Fatalf("these tests need the stand-in driver, and found: %s", first.Detail)
	}
}

// work is a small job that takes several launches.
func work(ctx context.Context, p *engine.Program) (string, error) {
	points := domain.Cube(2, 0, 1).Sample(40_000, 1)
	summary, err := p.Measure(ctx, engine.Survey{Points: points})
	if err != nil {
		return fmt.Sprint(summary), err
	}
	outputs, err := p.PredictList(ctx, &domain.List{Dims: 2, Coordinates: reference.Uniform(1, 80_000)})
	return fmt.Sprint(summary, outputs), err
}

func small(t *testing.T, o engine.Options) *engine.Program {
	return load(t, reference.Dense(1, 2, 3, 1), must(formula.Parse("x*y")), o)
}

func TestEachCauseOfNoGPUIsNamed(t *testing.T) {
	needStandIn(t)
	for cause, setting := range map[string][2]string{
		"finds no card":     {"STANDIN_CARDS", "0"},
		"driver is too old": {"STANDIN_VERSION", "11080"},
		"card is too old":   {"STANDIN_CAPABILITY", "6"},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Setenv(setting[0], setting[1])
			if err := onGPU.Validate(); !refusal.Is(err) || !strings.Contains(err.Error(), cause) {
				t.Errorf("--device cuda gives %v", err)
			}
			if first := engine.Devices()[0]; first.Usable || !strings.Contains(first.Detail, cause) {
				t.Errorf("the first device is %+v", first)
			}
			if p := small(t, engine.Options{}); !strings.HasPrefix(p.Device(), "cpu") || !strings.Contains(p.Notice(), cause) {
				t.Errorf("auto runs on %s, with the notice %q", p.Device(), p.Notice())
			}
		})
	}
}

func TestCardsShareARunWithoutChangingIt(t *testing.T) {
	needStandIn(t)
	want := must(work(t.Context(), small(t, engine.Options{Device: "cpu"})))
	t.Setenv("STANDIN_CARDS", "3")
	for device, names := range map[string]int{"auto": 3, "cuda:1": 1} {
		p := small(t, engine.Options{Device: device})
		if strings.Count(p.Device(), "cuda:") != names || !strings.Contains(p.Device(), "cuda:1") || must(work(t.Context(), p)) != want {
			t.Errorf("%s runs on %s, or gives another result", device, p.Device())
		}
	}
}

func TestLittleMemoryMakesBatchesSmaller(t *testing.T) {
	needStandIn(t)
	var want string
	t.Run("plenty", func(t *testing.T) { want = must(work(t.Context(), small(t, onGPU))) })
	t.Setenv("STANDIN_MEMORY", "200000")
	if must(work(t.Context(), small(t, onGPU))) != want {
		t.Error("the result changed")
	}
	if _, err := engine.Load(t.Context(), reference.Dense(1, 2, 3, 1), nil, onGPU); err == nil || !strings.Contains(err.Error(), "KiB free") {
		t.Errorf("without memory: %v", err)
	}
}

func TestAFaultIsNeverAResult(t *testing.T) {
	needStandIn(t)
	for _, fault := range []string{"STANDIN_FAIL_LAUNCH", "STANDIN_LOSE_DEVICE"} {
		for launch := 1; launch <= 8; launch++ {
			t.Run(fmt.Sprint(fault, launch), func(t *testing.T) {
				p := small(t, onGPU)
				t.Setenv(fault, fmt.Sprint(launch))
				if _, err := work(t.Context(), p); err == nil || refusal.Is(err) || !strings.Contains(err.Error(), "cuda:0") {
					t.Errorf("got %v", err)
				}
			})
		}
	}
}

func TestWrongBitsFailTheSelfCheck(t *testing.T) {
	needStandIn(t)
	t.Setenv("STANDIN_CORRUPT", "1")
	if _, err := engine.Load(t.Context(), reference.Dense(1, 2, 3, 1), nil, engine.Options{}); err == nil || !strings.Contains(err.Error(), "self-check") {
		t.Errorf("got %v", err)
	}
}

func TestAThousandCyclesLeakNothing(t *testing.T) {
	needStandIn(t)
	free := func() int64 {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cu.SetCurrentContext(must(cu.Device(0).RetainPrimaryCtx()))
		free, _, infoErr := cu.MemInfo()
		return must(free, errors.Join(err, infoErr))
	}
	net, x := reference.Dense(1, 1, 2, 1), []float64{0.5}
	before, goroutines := free(), runtime.NumGoroutine()
	for range 1000 {
		err := enginetest.With(t.Context(), net, nil, onGPU, func(p *engine.Program) error {
			if free() == before {
				return errors.New("the stand-in does not see the memory in use")
			}
			return enginetest.Predicts(t.Context(), p, x, reference.Float64(net, x))
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if free() != before || runtime.NumGoroutine() > goroutines {
		t.Errorf("%d bytes and %d goroutines are left", before-free(), runtime.NumGoroutine()-goroutines)
	}
}

// The measure is the processor time that the stand-in goes on to use, which a busy machine does not stretch.
func TestAnInterruptStopsWithinASecond(t *testing.T) {
	needStandIn(t)
	used := func() time.Duration {
		var usage syscall.Rusage
		err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return must(time.Duration(usage.Utime.Nano()), err)
	}
	p := load(t, reference.Dense(1, 2, 24, 24, 1), must(formula.Parse("x*y")), engine.Options{Device: "cuda", Threads: 2})
	ctx, cancel := context.WithCancel(t.Context())
	var atCancel time.Duration
	time.AfterFunc(300*time.Millisecond, func() { atCancel = used(); cancel() })
	summary, err := p.Measure(ctx, engine.Survey{Points: domain.Cube(2, 0, 1).Sample(1e12, 1)})
	if after := used() - atCancel; summary != nil || !errors.Is(err, context.Canceled) || after > time.Second {
		t.Errorf("got %v, %v, after %v more", summary, err, after)
	}
}
