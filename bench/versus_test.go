package main

import (
	"encoding/json"
	"testing"
)

func TestOnlyAnswersThatAgreeAreTimed(t *testing.T) {
	answer := func(text string) run {
		var decoded any
		if err := json.Unmarshal([]byte(text), &decoded); err != nil {
			t.Fatal(err)
		}
		r := run{numbers: map[string]float64{}}
		r.collect("", decoded)
		return r
	}
	j, want := job{same: "rows.1.l2"}, answer(`{"rows": [{}, {"l2": 0.5}], "sup": {"lower": 1, "upper": 2}}`)
	for text, agrees := range map[string]bool{
		`{"rows": [{}, {"l2": 0.5000000000001}], "sup": {"lower": 1.5, "upper": null}}`: true,
		`{"rows": [{}, {"l2": 0.50001}]}`:                                               false,
		`{"rows": [{}, {"l2": null}]}`:                                                  false,
		`{"rows": [{}, {"l2": 0.5}], "sup": {"lower": 3}}`:                              false,
		`{"rows": [{}, {"l2": 0.5}], "sup": {"upper": 0.9}}`:                            false,
	} {
		if err := j.agree(answer(text), want); (err == nil) != agrees {
			t.Errorf("%s: %v", text, err)
		}
	}
	if (job{same: "out.npy"}).agree(run{outputs: []float64{1, 2}}, run{outputs: []float64{1, 3}}) == nil {
		t.Error("different outputs passed")
	}
}
