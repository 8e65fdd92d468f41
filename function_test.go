package evalgpu_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"testing"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
)

func ExampleConstruct_function() {
	bessel := formula.BatchFunc(func(_ context.Context, x, y []float64) error {
		for i := range y {
			y[i] = math.J0(10 * x[i])
		}
		return nil
	})
	var r recipe.Recipe
	r.N, r.L = 8, 4
	built, err := evalgpu.Construct(context.Background(), problem.Spec{Function: bessel, On: "[0,1]"}, r, "")
	if err != nil {
		panic(err)
	}
	fmt.Println(built.Target, "with", *built.Cells, "cells")
	// Output: a Go function with 4608 cells
}

// Whichever single batch fails, the call must fail with that error.
func TestAFunctionsErrorIsNeverLost(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long under the race detector")
	}
	failure := errors.New("the solver failed")
	eval := func(failing int64) (int64, error) {
		var calls atomic.Int64
		o := evalgpu.EvalOptions{Problem: problem.Spec{On: "[0,1]", Function: formula.BatchFunc(func(_ context.Context, x, y []float64) error {
			copy(y, x)
			if calls.Add(1) == failing {
				return failure
			}
			return nil
		})}}
		o.Recipe.N, o.Recipe.L, o.Measure.Samples = 1, 1, 100
		_, err := evalgpu.Eval(t.Context(), o)
		return calls.Load(), err
	}
	calls, err := eval(0)
	if err != nil {
		t.Fatal(err)
	}
	for failing := int64(1); failing <= calls; failing++ {
		if failing > 16 && failing < calls-8 && failing%16 != 0 { // the search's rounds are alike
			continue
		}
		if _, err := eval(failing); !errors.Is(err, failure) {
			t.Errorf("batch %d of %d failed, and the error is %v", failing, calls, err)
		}
	}
}
