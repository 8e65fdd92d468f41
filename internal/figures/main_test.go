package main

import (
	"errors"
	"strings"
	"testing"
)

func TestThePageFollowsTheResults(t *testing.T) {
	page, err := render(func(command string) ([]byte, error) {
		switch {
		case strings.Contains(command, "evalgpu compare"):
			return []byte(`{"rows": [{"name": "trained", "sup_lower": {"median": 0.12399}, "sup_upper": {"median": 0.12401}, "l2": {"median": null}}]}`), nil
		case strings.Contains(command, "--error"):
			return []byte(`{"series": [{"method": "a"}, {"method": "b", "nonzeros": {"fitted": -0.1, "margin": 0.2, "inconclusive": true}}], "missing": [{"refused": true}],
				"rows": [{"method": "a", "asked_error": 0.1}, {"method": "a", "asked_error": 0.01}, {"method": "b", "asked_error": 0.1, "network": {"nonzeros": 1234}}]}`), errors.New("exit status 1")
		case strings.Contains(command, "evalgpu regress"):
			return []byte(`{"rates": {"trained": {"fitted": null, "predicted": -0.8, "points": 2}}}`), nil
		case strings.Contains(command, "cantor"):
			return []byte(`{"series": [{"size": {"fitted": -2, "margin": 0.1, "predicted": -2, "points": 5}, "width_depth": {"fitted": -1, "margin": 0.2, "predicted": -2}}],
				"rows": [{"theorem": {"in_class": true}}, {"theorem": {"in_class": false}}, {"smoothness": 2, "theorem": {"in_class": true}}]}`), nil
		case strings.Contains(command, "sierpinski"):
			return []byte(`{"series": [{"size": {"fitted": -2, "margin": 3, "inconclusive": true, "predicted": -2}}], "rows": [{"theorem": {}}]}`), nil
		}
		return []byte(`{"series": [{"size": {"fitted": -2.1, "margin": 0, "predicted": -2}, "width_depth": {"fitted": -2, "margin": 0, "predicted": -2}}]}`), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{
		"| Cantor set | −2.00 | −2.00 ± 0.10 | 0% | −1.00 ± 0.20 | **−50%** | 1 of 2 | 5 |":   2, // a miss is at the top too
		"| Sierpinski triangle | −2.00 | none | **no rate** | none | **no rate** | unknown |": 2,
		"trained | none | −0.80 | **no rate** | 2 |":                                          1,
		"| Koch curve | −2.00 | −2.10 ± 0.00 | +5% |":                                         1,
		"| 0.123 to 0.125 (0) | none |":                                                       3,
		"| `b` | 1,234 | refused | −0.10 ± 0.20 | none |":                                     3,
	} {
		if got := strings.Count(page, text); got != want {
			t.Errorf("%q is on the page %d times, want %d", text, got, want)
		}
	}
}

func TestAFailedCommandGivesNoPage(t *testing.T) {
	failure := errors.New("exit status 1")
	if _, err := render(func(string) ([]byte, error) { return []byte("{}"), failure }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}
