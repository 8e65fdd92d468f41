package cover_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/internal/progress"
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

func wantNone(t *testing.T, s domain.Set, o cover.Options, why string) {
	t.Helper()
	m := must(cover.Measure(t.Context(), s, o))
	if m.Dimension != nil || m.Range != nil || !says(m, why) || slices.ContainsFunc(m.Scales, func(s cover.Scale) bool { return s.Fitted }) {
		t.Errorf("%s: want no dimension because of %q, and got %s", s, why, must(json.Marshal(m)))
	}
}

// cloudOf calls point with n evenly spaced values of t in [0,1).
func cloudOf(n int, point func(t float64, r *rand.Rand) []float64) *domain.Cloud {
	r, list := rand.New(rand.NewPCG(1, 2)), &domain.List{}
	for i := range n {
		x := point(float64(i)/float64(n), r)
		list.Dims, list.Coordinates = len(x), append(list.Coordinates, x...)
	}
	return must(domain.NewCloud("cloud", list))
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
	wantNone(t, cloud, cover.Options{}, "`Rescale`")
	wantDimension(t, cloudOf(20_000, func(t float64, _ *rand.Rand) []float64 { return []float64{1e6 * t, t * t} }), cover.Options{}, 1, 0.01)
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

func TestLapsOfACircleAreOneCircle(t *testing.T) {
	for _, noise := range []float64{0, 1e-7, 1e-5} {
		laps := cloudOf(10_000, func(t float64, r *rand.Rand) []float64 {
			return []float64{math.Cos(20*math.Pi*t) + noise*r.NormFloat64(), math.Sin(20 * math.Pi * t)}
		})
		wantDimension(t, laps, cover.Options{}, 1, 0.1)
	}
}

func TestAnUnevenCloudGetsItsDimensionOrNone(t *testing.T) {
	given := 0
	for name, draw := range map[string]func(*rand.Rand) float64{
		"uniform": (*rand.Rand).Float64, "Gaussian": (*rand.Rand).NormFloat64, "exponential": (*rand.Rand).ExpFloat64,
		"log-normal": func(r *rand.Rand) float64 { return math.Exp(r.NormFloat64()) },
		"crowded":    func(r *rand.Rand) float64 { return math.Pow(r.Float64(), 4) },
	} {
		for dim := 1; dim <= 3; dim++ {
			for _, n := range []int{500, 5000, 40_000} {
				m := must(cover.Measure(t.Context(), cloudOf(n, func(_ float64, r *rand.Rand) []float64 {
					return []float64{draw(r), draw(r), draw(r)}[:dim]
				}), cover.Options{}))
				if m.Dimension != nil {
					given++
				}
				if m.Dimension == nil && len(m.Notes) == 0 || m.Dimension != nil && !(math.Abs(*m.Dimension-float64(dim)) <= 0.25) {
					t.Errorf("%d %s points in ℝ^%d: %s", n, name, dim, must(json.Marshal(m)))
				}
			}
		}
	}
	if given < 8 {
		t.Errorf("only %d clouds got a dimension", given)
	}
}

func TestEachRejectedFitOfACloudIsExplained(t *testing.T) {
	wantNone(t, cloudOf(50_000, func(_ float64, r *rand.Rand) []float64 {
		t := r.Float64()
		return []float64{t, math.Sin(1000 * t)}
	}), cover.Options{}, "closest points")
	wantNone(t, cloudOf(50_000, func(_ float64, r *rand.Rand) []float64 {
		return []float64{r.Float64(), r.Float64(), 0.05 * r.Float64()}
	}), cover.Options{}, "not settled")
	wantNone(t, cloudOf(50_000, func(_ float64, r *rand.Rand) []float64 {
		return []float64{r.NormFloat64(), r.NormFloat64()}
	}), cover.Options{}, "the points miss")
}

func TestASetIsRefinedUntilItShowsItsDimension(t *testing.T) {
	wantDimension(t, set("(t, sin(300*t))"), cover.Options{}, 1, 0.25)
	few := cover.Options{MaxCells: 20_000}
	wantNone(t, set("(t, sin(1000*t))"), few, "rank 1")
	wantNone(t, moved("(t, sin(1000*t))", 3, 0), few, "rank 1")
	wantNone(t, set("(t1, 1e-6*t2)"), few, "rank 2")
	wantNone(t, set("[0,1e6]x[0,1]"), few, "true dimension is 2")
	wantDimension(t, set("(t1+t2, (t1+t2)^2)"), cover.Options{MaxCells: 300}, 1, 0.1)
}

func TestEachStageOnACloudCanBeCancelled(t *testing.T) {
	// On several cores, a chunk that has begun may still end and report.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	cloud := must(domain.NewCloud("cloud", sampled(set("[0,1]^2"), 20_000)))
	for _, stop := range []string{"locating the points", "covering the set"} {
		ctx, cancel := context.WithCancel(t.Context())
		after := 0
		_, err := cover.Measure(progress.With(ctx, func(stage string, done, total int64) {
			if ctx.Err() != nil {
				after++
			} else if stage == stop && total == 20_000 && done > 4000 {
				cancel()
			}
		}), cloud, cover.Options{})
		cancel()
		if !errors.Is(err, context.Canceled) || after > 0 {
			t.Errorf("%s: got %v, after %d more reports", stop, err, after)
		}
	}
}

// Like a scan, this has evenly spaced vertices, further properties and faces.
func TestAScannedSurface(t *testing.T) {
	const n = 8000
	text := fmt.Sprintf("ply\nformat ascii 1.0\nelement vertex %d\nproperty float x\nproperty float y\nproperty float z\nproperty float confidence\n"+
		"element face 1\nproperty list uchar int vertex_indices\nend_header\n", n)
	var lines []string
	var points [n][3]float64
	for i := range points {
		z, angle := 1-(2*float64(i)+1)/n, float64(i)*math.Pi*(3-math.Sqrt(5))
		points[i] = [3]float64{0.8 * math.Sqrt(1-z*z) * math.Cos(angle), 0.6 * math.Sqrt(1-z*z) * math.Sin(angle), z}
		lines = append(lines, fmt.Sprintln(points[i][0], points[i][1], points[i][2], 0.5))
	}
	path := filepath.Join(t.TempDir(), "scan.ply")
	if err := os.WriteFile(path, []byte(text+strings.Join(lines, "")+"3 0 1 2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	scan := must(domain.Parse(path, domain.ReadOptions{}))
	box := scan.Bounds()
	for i, got := range counts(wantDimension(t, scan, cover.Options{}, 2, 0.2)) {
		k, cells := float64(int(2)<<i), map[[3]float64]bool{}
		for _, x := range points {
			for a := range x {
				x[a] = min(math.Floor((x[a]-box[a].Lo)/box.Side()*k), k-1)
			}
			cells[x] = true
		}
		if got != len(cells) {
			t.Errorf("%d cells with %v a side, want %d", got, k, len(cells))
		}
	}
}
