package study

import (
	"context"
	"encoding/json"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/sup"
)

// This file lets the folders of the first versions be read and resumed.

// UnmarshalJSON also reads the results of the first versions, in which a sweep had
// the report's keys beside the score's, and a comparison had no score.
func (r *Run) UnmarshalJSON(data []byte) error {
	type fields Run
	var beside sup.Report
	if err := json.Unmarshal(data, (*fields)(r)); err != nil {
		return err
	}
	if err := json.Unmarshal(data, &beside); err != nil {
		return err
	}
	if beside.Run != nil {
		r.Report = &beside
	} else if r.Report != nil && r.Norm == "" {
		r.Error, r.Norm = r.Report.Sup.Lower, "sup"
	}
	return nil
}

// knownSeconds is nil for a run of their sweeps, which kept no time.
func (r *Run) knownSeconds() *float64 {
	if r.Seconds == 0 {
		return nil
	}
	return &r.Seconds
}

// rebuild repeats a search that has found another network than the Model, among the methods that they had.
func (c Construction) rebuild(ctx context.Context, p problem.Problem, built *construct.Result) (*construct.Result, error) {
	if c.Recipe.N != 0 || c.Recipe.WordBits != 0 {
		return built, nil
	}
	c.Recipe.WordBits = 53 // the default, but stating it rules out the newer methods
	return c.Recipe.Build(ctx, p)
}
