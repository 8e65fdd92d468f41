package compare

import (
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/experiment/train"
	_ "github.com/evalgpu/evalgpu/internal/seeded"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "wave")
	defer os.RemoveAll(dir)
	p, _ := problem.Spec{Target: "sin(2*pi*x)"}.Resolve()
	pinned, _ := tasks.Pin(p)

	c := &Comparison{Problem: pinned, Recipe: recipe.Recipe{N: 4, L: 4}, Rows: []Name{Constructed, Interpolation}, Samples: 10000}
	_ = c.Prepare(ctx)
	folder, _ := tasks.Create(ctx, dir, c)
	_ = folder.Run(ctx, tasks.Options{})
	summary, _ := Summarize(folder)
	for _, row := range summary.Rows {
		fmt.Printf("%s: %.2g from %d values\n", row.Name, *row.SupLower.Median, row.Values)
	}
	// Output:
	// constructed: 0.011 from 576 values
	// interpolation: 1.5e-05 from 576 values
}

// run returns the rows by name, of a small comparison unless c says otherwise.
func run(t *testing.T, target string, c *Comparison) map[Name]*Row {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	p, err := problem.Spec{Target: target}.Resolve()
	must(err)
	c.Problem, _ = tasks.Pin(p)
	if c.Recipe.N == 0 {
		c.Recipe.N, c.Recipe.L = 2, 1
	}
	c.Seeds, c.Samples, c.Training.Steps, c.Training.Batch = 2, 2000, 100, 32
	must(c.Prepare(t.Context()))
	folder, err := tasks.Create(t.Context(), t.TempDir(), c)
	must(err)
	must(folder.Run(t.Context(), tasks.Options{}))
	summary, err := Summarize(folder)
	must(err)
	if len(summary.Missing) > 0 {
		t.Fatal(summary.Missing)
	}
	rows := map[Name]*Row{}
	for _, row := range summary.Rows {
		rows[row.Name] = row
	}
	return rows
}

func TestRowsHaveTheSizesThatTheyClaim(t *testing.T) {
	c := &Comparison{ProofTime: 700 * time.Millisecond}
	rows := run(t, "x^2", c)
	built, dense, shallow, tuned := rows[Constructed].Network, rows[Trained].Network, rows[SameParameters].Network, rows[FineTuned].Network
	if dense.Width != built.Width || dense.Depth != built.Depth || dense.Nonzeros <= 4*built.Nonzeros {
		t.Errorf("trained is %+v, and constructed %+v", dense, built)
	}
	if shallow.Depth != 2 || shallow.Nonzeros > built.Nonzeros || shallow.Nonzeros < built.Nonzeros-shallow.Width {
		t.Errorf("the shallow network is %+v, and the constructed one %+v", shallow, built)
	}
	if tuned.Nonzeros != built.Nonzeros || rows[FineTuned].Values != rows[Constructed].Values+rows[FineTuned].Each[0].Training.ValuesSeen {
		t.Errorf("fine-tuned is %+v from %d values", tuned, rows[FineTuned].Values)
	}
	// A chord of x² over h is off by h²/4.
	line, h := rows[Interpolation], 1/float64(rows[Constructed].Values-1)
	if line.Values != rows[Constructed].Values || !(math.Abs(*line.SupLower.Median/(h*h/4)-1) < 1e-6) {
		t.Errorf("interpolation has the error %v from %d values, want %v", *line.SupLower.Median, line.Values, h*h/4)
	}
	if each := rows[Trained].Each; len(each) != 2 || *each[0].Report.L2 == *each[1].Report.L2 || each[0].Report.Run.Seed != each[1].Report.Run.Seed {
		t.Error("the seeds must differ in their training, and not in their measurement")
	}
	// The constructed network has its bound, and a dense one needs longer than a shallow one.
	times := c.plan().ProofTimes()
	if total := 2*(times[1]+times[2]+times[3]+times[4]) + times[5]; times[0] != 0 || times[1] <= times[2] || (total-c.ProofTime).Abs() > time.Microsecond {
		t.Errorf("the proofs have %v of %v", times, c.ProofTime)
	}
}

func TestFailedRunsAreCounted(t *testing.T) {
	rows := run(t, "sin(6*x)", &Comparison{Rows: []Name{SameParameters, Constructed}, Perturb: true, Training: train.Options{Optimizer: train.SGD, Rate: 1e9}})
	r := rows[SameParameters]
	if r.Runs != 2 || r.Diverged != 2 || r.SupLower.Min != nil || r.Each[0].Training.Step >= 100 || *r.Perturbation.L2Survives.Max != 0 || rows[Constructed].Runs != 1 {
		t.Errorf("diverged: %+v", r)
	}
	r = run(t, "sin(6*x)", &Comparison{Rows: []Name{Trained}, Prove: sup.ProveNever, Training: train.Options{Start: train.PyTorch, Shape: train.Layers}})[Trained]
	if r.Runs != 2 || r.Dead != 2 || !(*r.SupLower.Min > 0.9) {
		t.Errorf("dead: %+v", r)
	}
}

func TestRowsWithoutMeaningSayWhy(t *testing.T) {
	long := recipe.Recipe{N: 1, L: 48, WordBits: construct.NoWordLimit}
	if r := run(t, "sin(6*x)", &Comparison{Rows: []Name{FineTuned}, Recipe: long})[FineTuned]; r.Runs != 0 || !strings.Contains(r.Unavailable, "`WordBits: 53`") {
		t.Errorf("%+v", r)
	}
	if r := run(t, "x1*x6", &Comparison{Rows: []Name{Interpolation}})[Interpolation]; r.Runs != 0 || !strings.Contains(r.Unavailable, "one cell") {
		t.Errorf("%+v", r)
	}
}

func TestHiddenLayersFillTheirBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget, inputs, depth := rapid.IntRange(200, 1e7).Draw(t, "weights"), rapid.IntRange(1, 100).Draw(t, "inputs"), rapid.IntRange(1, 5).Draw(t, "depth")
		hidden, weights, previous := hiddenWith(budget, inputs, depth), 0, inputs
		for _, width := range hidden {
			weights, previous = weights+previous*width, width
		}
		weights += previous
		if len(hidden) != depth || weights > budget || budget-weights > max(inputs, hidden[0]) {
			t.Fatalf("%v has %d weights", hidden, weights)
		}
	})
}
