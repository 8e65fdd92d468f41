//go:build gpu

package engine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// trainLong takes more steps than are queued at once.
func trainLong(t *testing.T, o engine.Options) ([]float64, error) {
	const steps, batch = 600, 3
	trainer, err := engine.LoadTrainer(t.Context(), reference.Dense(1, 1, 4, 1), batch, o)
	if err != nil {
		return nil, err
	}
	losses, err := trainer.Run(t.Context(), slices.Repeat([]engine.Update{engine.SGD(0.01, 0.9)}, steps), reference.Uniform(1, 2*steps*batch))
	return losses, errors.Join(err, trainer.Close())
}

func TestALongTrainingRunIsCutIntoQueues(t *testing.T) {
	needStandIn(t)
	if !slices.Equal(must(trainLong(t, onGPU)), must(trainLong(t, engine.Options{Device: "cpu"}))) {
		t.Error("the losses are not the CPU's")
	}
}

func TestAFaultInTrainingIsNeverAResult(t *testing.T) {
	needStandIn(t)
	for _, fault := range []string{"STANDIN_FAIL_LAUNCH", "STANDIN_LOSE_DEVICE"} {
		for _, launch := range []int{1, 5, 6, 700} { // the self-check takes the first four
			t.Run(fmt.Sprint(fault, launch), func(t *testing.T) {
				t.Setenv(fault, fmt.Sprint(launch))
				if losses, err := trainLong(t, onGPU); err == nil || refusal.Is(err) || len(losses) > launch/2 {
					t.Errorf("got %d losses and %v", len(losses), err)
				}
			})
		}
	}
}

func TestTrainingThatTheCardCannotHoldIsRefused(t *testing.T) {
	needStandIn(t)
	t.Setenv("STANDIN_MEMORY", "1000")
	if _, err := trainLong(t, onGPU); !refusal.Is(err) || !strings.Contains(err.Error(), "MiB free") {
		t.Errorf("got %v", err)
	}
}

func TestWrongBitsFailATrainersSelfCheck(t *testing.T) {
	needStandIn(t)
	t.Setenv("STANDIN_CORRUPT", "1")
	if _, err := engine.LoadTrainer(t.Context(), reference.Dense(1, 1, 4, 1), 64, onGPU); err == nil || !strings.Contains(err.Error(), "self-check") {
		t.Errorf("got %v", err)
	}
}
