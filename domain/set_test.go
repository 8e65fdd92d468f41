package domain_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evalgpu/evalgpu/domain"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(source string) domain.Set { return must(domain.Parse(source, domain.ReadOptions{})) }

func embed(s domain.Set, dim int) domain.Set {
	return must(must(domain.NewIsometry(s.Dim(), dim, 1)).Embed(s))
}

// cloud has columns in very different units, and repeats.
func cloud() domain.Set {
	random, points := rand.New(rand.NewPCG(1, 2)), &domain.List{Dims: 2}
	for range 300 {
		points.Coordinates = append(points.Coordinates, 1e6+float64(random.IntN(30)), 1e-3*float64(random.IntN(30)))
	}
	return must(domain.NewCloud("cloud", points))
}

// everyKind returns a set of each kind, and each way of moving one.
func everyKind() []domain.Set {
	sets := []domain.Set{
		parse("[0.1,0.7]x[-1e6,1e-3]x[2,2]"), parse("(t1*t2, 1/(t1*t1-t1+1))"), parse("(t1, t2 < 0.3 ? t2 : 1 + t2)"),
		parse("(1, 2)"), cloud(),
		embed(parse("helix"), 100), embed(parse("sierpinski"), 10), embed(parse("[1,2]x[-3,0]"), 3), embed(cloud(), 4),
		must(domain.Thicken(parse("koch"), 0.01)), must(domain.Thicken(cloud(), 1e-4)), must(domain.Thicken(embed(parse("cantor"), 3), 0.02)),
	}
	for _, name := range domain.Names() {
		sets = append(sets, parse(name))
	}
	return sets
}

func rows(points domain.Points) [][]float64 {
	rows := make([][]float64, points.Len())
	for i := range rows {
		rows[i] = domain.PointAt(points, int64(i))
	}
	return rows
}

// smallestAround returns a piece around x that is at most size wide, or cannot be split.
func smallestAround(pieces []domain.Piece, x []float64, size float64) domain.Piece {
	for _, p := range pieces {
		if !p.Box().Contains(x) {
			continue
		}
		if p.Box().Side() <= size {
			return p
		}
		parts := p.Split()
		if parts == nil {
			return p
		}
		if found := smallestAround(parts, x, size); found != nil {
			return found
		}
	}
	return nil
}

func TestSamplesLieInTinyPieces(t *testing.T) {
	for _, s := range everyKind() {
		t.Run(s.String(), func(t *testing.T) {
			size := 1e-12 * s.Bounds().Side()
			for _, x := range rows(s.Sample(60, 7)) {
				if len(x) != s.Dim() || !s.Bounds().Contains(x) {
					t.Fatalf("%v is outside %v", x, s.Bounds())
				}
				p := smallestAround(s.Pieces(), x, size)
				if p == nil {
					t.Fatalf("no piece holds %v", x)
				}
				if !(p.Box().Side() <= 1000*size) {
					t.Fatalf("the pieces around %v stop shrinking at %v", x, p.Box())
				}
			}
		})
	}
}

func TestEachPiecesPointIsInItsBoxAndOnTheSet(t *testing.T) {
	for _, s := range everyKind() {
		t.Run(s.String(), func(t *testing.T) {
			random := rand.New(rand.NewPCG(3, 4))
			for range 5 {
				for pieces, depth := s.Pieces(), 0; pieces != nil && depth < 400; depth++ {
					p := pieces[random.IntN(len(pieces))]
					if !p.Box().Contains(p.Point()) || !s.Bounds().Contains(p.Point()) {
						t.Fatalf("at depth %d, %v is outside %v or %v", depth, p.Point(), p.Box(), s.Bounds())
					}
					if depth%7 == 0 && smallestAround(s.Pieces(), p.Point(), 1e-6*s.Bounds().Side()) == nil {
						t.Fatalf("%v is not on the set", p.Point())
					}
					pieces = p.Split()
				}
			}
		})
	}
}

func TestBoundsAreTight(t *testing.T) {
	for _, s := range everyKind() {
		points := s.Sample(4000, 1)
		n := int(points.Len())
		columns := make([]float64, n*s.Dim())
		points.Fill(0, n, columns, n)
		for a, side := range s.Bounds() {
			column := columns[a*n:][:n]
			if seen := slices.Max(column) - slices.Min(column); !(seen >= 0.95*(side.Hi-side.Lo)) {
				t.Errorf("%s: axis %d is bounded by %v, but its samples span only %v", s, a+1, side, seen)
			}
		}
	}
}

func TestOnlyCloudsLackAChart(t *testing.T) {
	sets := []domain.Set{parse("[0,2]"), embed(parse("koch"), 5), must(domain.Thicken(parse("torus"), 0.1))}
	for _, name := range domain.Names() {
		sets = append(sets, parse(name))
	}
	for _, s := range sets {
		if points, ok := s.Sample(10, 0).(*domain.Stratified); !ok {
			t.Errorf("%s is not sampled through a chart", s)
		} else {
			t.Logf("%s: %d steps, %d registers", s, len(points.Chart.Steps), points.Chart.Registers)
		}
	}
}

func TestKnownDimensions(t *testing.T) {
	for source, want := range map[string]float64{
		"cantor": 0.6309, "koch": 1.2619, "sierpinski": 1.5850, "carpet": 1.8928, "menger": 2.7268,
		"helix": 1, "sphere": 2, "torus": 2, "swiss-roll": 2, "[0,1]^2x[3,3]": 2,
	} {
		for _, s := range []domain.Set{parse(source), embed(parse(source), 7)} {
			if got, known := domain.KnownDimension(s); !known || !(math.Abs(got-want) < 1e-4) {
				t.Errorf("%s has dimension %v (%v), want %v", s, got, known, want)
			}
		}
	}
	for _, s := range []domain.Set{cloud(), parse("(t1+t2, t1+t2)")} {
		if d, known := domain.KnownDimension(s); known {
			t.Errorf("%s claims dimension %v", s, d)
		}
	}
}
