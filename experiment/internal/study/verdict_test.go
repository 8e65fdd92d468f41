package study

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/experiment/train"
	_ "github.com/evalgpu/evalgpu/internal/seeded"
	"github.com/evalgpu/evalgpu/internal/spread"
	"github.com/evalgpu/evalgpu/network"
)

// summaryOf has a series for each name, at N = 1, 2, …, whose upper ends are 1% above its errors.
func summaryOf(names []string, nonzeros []int, errors ...[]float64) *Summary {
	s := &Summary{Plan: &Plan{}}
	for i, name := range names {
		curve := &Curve{Series: Series{Row: name}}
		for k, e := range errors[i] {
			row := &Row{
				Size: Size{N: k + 1, L: 2}, Runs: 1, Network: &network.Size{Nonzeros: nonzeros[i]}, Trained: i > 0,
				SupLower: spread.Spread{Median: &e}, SupUpper: spread.Spread{Median: new(1.01 * e)},
			}
			if row.Trained {
				row.Each = []*Run{{Seconds: 1.21, Training: &train.Result{Step: 5000, Options: train.Options{Optimizer: train.Adam}}}}
			}
			curve.Rows, s.Plan.Entries = append(curve.Rows, row), append(s.Plan.Entries, Entry{Size: row.Size})
		}
		s.Curves = append(s.Curves, curve)
	}
	return s
}

func TestTheVerdictFollowsTheErrors(t *testing.T) {
	const effort = " That holds for this much training only: up to 5,000 steps and 1.3 s a run with adam."
	for want, errors := range map[string][][]float64{
		"The least sup error is that of built at every size. No trained row beats the construction.": {{1, 1, 1}, {2, 2, 2}, {3, 3, 3}},
		"The least sup error is that of built at N = 3, and of large at N = 1 and 2, though only by the lower ends at N = 2. " +
			"With no more weights than the construction has, it is that of built at N = 2 and 3, and of small at N = 1. " +
			"The construction is beaten by large at N = 1 and by small at N = 1. " +
			"The brackets do not tell the construction from large at N = 2.": {{9, 4, 1}, {2, 3.99, 2}, {5, 5, 5}},
		"The least sup error is that of large at every size. " +
			"With no more weights than the construction has, it is that of small at every size, though only by the lower ends at N = 1. " +
			"The construction is beaten by large at every size and by small at N = 2. " +
			"The brackets do not tell the construction from small at N = 1.": {{4, 4}, {1, 1}, {3.99, 2}},
	} {
		s := summaryOf([]string{"built", "large", "small"}, []int{100, 9000, 99}, errors...)
		s.JudgeErrors("built")
		if s.Verdict != want+effort {
			t.Errorf("got  %s\nwant %s", s.Verdict, want+effort)
		}
	}
}

func TestLayersAreNamedAsTrainingReadsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		widths := rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 11, 43}), 1, 24).Draw(t, "widths")
		text := Training{Options: train.Options{Hidden: widths}}.Hidden()
		if back, err := train.ParseHidden(text); err != nil || !slices.Equal(back, widths) {
			t.Fatalf("%s is read as %v: %v", text, back, err)
		}
	})
}
