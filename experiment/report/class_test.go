package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/plot"
	"github.com/evalgpu/evalgpu/internal/sheet"
	"github.com/evalgpu/evalgpu/internal/spread"
	"github.com/evalgpu/evalgpu/network"
)

func measuredIn(class *bool) *sup.Report {
	return &sup.Report{
		Network: network.Size{Width: 2, Depth: 3}, Theorem: &guarantee.Theorem{Name: "T", InClass: class},
		Sup: sup.Bracket{Lower: new(0.5)}, Run: &sup.Run{},
	}
}

// shownClass returns a table's heading and its column, and counts the networks that a panel rings in colour.
func shownClass(t Table, panel plot.Panel) (heading, column string, ringed int) {
	heading = t.Context[slices.IndexFunc(t.Context, func(f sheet.Fact) bool { return f.Name == "theorem" })].Text
	var cells []string
	for _, row := range t.Rows {
		cells = append(cells, row[slices.Index(t.Columns, "in class")].Shown)
	}
	for _, s := range panel.Series {
		if s.Style == plot.Ring && s.Colour != plot.Black {
			ringed += len(s.X)
		}
	}
	return heading, strings.Join(cells, ","), ringed
}

func TestASweepClaimsTheTheoremOnlyInItsClass(t *testing.T) {
	yes, no := new(true), new(false)
	for _, c := range []struct {
		classes         []*bool
		heading, column string
		ringed          int
	}{
		{[]*bool{yes, yes}, "T", "yes,yes", 0},
		{[]*bool{yes, no, nil}, "T, only for the 1 of 3 networks marked as in its class", "yes,no,unknown", 1},
		{[]*bool{no, no}, "does not apply: built outside the class of T", "no,no", 2},
		{[]*bool{nil}, "not known to apply: no network is recorded as in the class of T", "unknown", 0},
	} {
		curve := &study.Curve{Series: study.Series{Precision: engine.Auto}, ByTheorem: true}
		for _, class := range c.classes {
			curve.Rows = append(curve.Rows, rowOf(measuredIn(class)))
		}
		v := viewOf(&study.Summary{Plan: &study.Plan{}, Curves: []*study.Curve{curve}})
		measured := v.figures("")[0].Panels[1]
		heading, column, ringed := shownClass(v.errorTable(""), measured)
		if heading != c.heading || column != c.column || ringed != c.ringed || measured.X.Label != "width × depth" {
			t.Errorf("got %q, %q and %d rings against %s, want %+v", heading, column, ringed, measured.X.Label, c)
		}
	}
}

func TestAComparisonMarksAConstructionOutsideItsClass(t *testing.T) {
	v := viewOf(&study.Summary{Plan: &study.Plan{}, Curves: []*study.Curve{
		{Series: study.Series{Row: "constructed"}, Rows: []*study.Row{rowOf(measuredIn(new(false)))}},
		{Series: study.Series{Row: "trained"}, Rows: []*study.Row{rowOf(&sup.Report{Run: &sup.Run{}})}},
	}})
	panel := v.figures("")[0].Panels[0]
	heading, column, _ := shownClass(v.errorTable(""), panel)
	if !strings.HasPrefix(heading, "does not apply") || column != "no," || !strings.Contains(panel.Y.Names[1], "not in class") {
		t.Errorf("got %q, %q and %q", heading, column, panel.Y.Names)
	}
}

func rowOf(r *sup.Report) *study.Row {
	run := &study.Run{Report: r, Score: study.Score{Size: 1, Error: new(0.5), Norm: "sup"}}
	errors := spread.Spread{Min: run.Error, Median: run.Error, Max: run.Error}
	return &study.Row{Runs: 1, Theorem: r.Theorem, Network: &r.Network, Errors: errors, Each: []*study.Run{run}}
}
