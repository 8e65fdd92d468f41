package cover_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

func wantDimension(t *testing.T, s domain.Set, o cover.Options, want, tolerance float64) *cover.Measurement {
	t.Helper()
	m := must(cover.Measure(t.Context(), s, o))
	if m.Dimension == nil {
		t.Fatalf("%s has no dimension: %v", s, m.Notes)
	}
	if !(math.Abs(*m.Dimension-want) <= tolerance) {
		t.Errorf("%s has dimension %.3f, want %.3f ± %v", s, *m.Dimension, want, tolerance)
	}
	return m
}

func counts(m *cover.Measurement) (cells []int) {
	for _, s := range m.Scales {
		cells = append(cells, s.Cells)
	}
	return cells
}

func says(m *cover.Measurement, text string) bool {
	return strings.Contains(strings.Join(m.Notes, " "), text)
}

func TestDimensionsOfNamedSets(t *testing.T) {
	for name, want := range map[string]float64{"cantor": 0.631, "koch": 1.262, "sierpinski": 1.585, "carpet": 1.893, "helix": 1} {
		wantDimension(t, set(name), cover.Options{}, want, 0.05)
	}
	wantDimension(t, moved("helix", 10, 0), cover.Options{MaxCells: 5000}, 1, 0.1)
	wantDimension(t, moved("sierpinski", 10, 0), cover.Options{MaxCells: 20_000}, 1.585, 0.1)
}

func TestTheCubesCountsAreExact(t *testing.T) {
	m := wantDimension(t, set("[-3,5]^2"), cover.Options{MaxCells: 300}, 2, 1e-12)
	if got := counts(m); !slices.Equal(got, []int{4, 16, 64, 256}) || m.Scales[0].Side != 4 || m.Range.Finest != 0.5 {
		t.Errorf("got %+v", m.Scales)
	}
	if centres := m.Finest.Centres(); centres.Len() != 256 || !slices.Equal(centres.Row(1), []float64{-2.75, -2.25}) {
		t.Errorf("%d centres, the second at %v", centres.Len(), centres.Row(1))
	}
}

func TestACloudsDimensionSurvivesMovingScalingAndRepeats(t *testing.T) {
	points := sampled(set("sierpinski"), 30_000)
	plain := wantDimension(t, must(domain.NewCloud("plain", points)), cover.Options{}, 1.585, 0.05)
	changed := &domain.List{Dims: 2, Coordinates: slices.Repeat(points.Coordinates, 3)}
	for i := range changed.Coordinates {
		changed.Coordinates[i] = 1e-3*changed.Coordinates[i] - 4321
	}
	m := wantDimension(t, must(domain.NewCloud("changed", changed)), cover.Options{}, *plain.Dimension, 0.005)
	if *m.Points != 30_000 || !says(m, "finite set") {
		t.Errorf("%d points, notes %q", *m.Points, m.Notes)
	}
}

func TestRescaleEvensOutUnits(t *testing.T) {
	cloud := must(domain.NewCloud("strip", sampled(set("[0,1e6]x[0,1]"), 20_000)))
	if m := wantDimension(t, cloud, cover.Options{}, 1, 0.01); !says(m, "--rescale") {
		t.Errorf("notes %q", m.Notes)
	}
	wantDimension(t, cloud, cover.Options{Rescale: true}, 2, 0.01)
}

func TestSetsWithoutAnInformativeRangeSaySo(t *testing.T) {
	for text, s := range map[string]domain.Set{
		"No range of scales": must(domain.NewCloud("sparse", sampled(set("[0,1]^10"), 5000))),
		"single point":       must(domain.NewCloud("one", &domain.List{Dims: 2, Coordinates: []float64{1, 2, 1, 2}})),
		"limit on cells":     set("[0,1]^7"),
	} {
		m := must(cover.Measure(t.Context(), s, cover.Options{}))
		if !says(m, text) || !strings.Contains(string(must(json.Marshal(m))), `"dimension":null,"range":null`) {
			t.Errorf("%s: %s", s, must(json.Marshal(m)))
		}
	}
	if _, err := cover.Measure(t.Context(), set("[0,1]^40"), cover.Options{}); !refusal.Is(err) {
		t.Errorf("got %v for 2^40 cells", err)
	}
}

func TestBunny(t *testing.T) {
	for file, transpose := range map[string]bool{"bun_zipper_res2.ply": false, "bunny.npy": true} {
		path := "../../../shared/samples/" + file
		if _, err := os.Stat(path); err != nil {
			t.Skip("the Stanford bunny is not beside the repository")
		}
		m := wantDimension(t, must(domain.Parse(path, domain.ReadOptions{Transpose: transpose})), cover.Options{}, 2, 0.15)
		if got := counts(m); !slices.Equal(got, []int{8, 42, 181, 744, 2783, 7268, 8152}) {
			t.Errorf("%s: got %v", file, got)
		}
	}
}
