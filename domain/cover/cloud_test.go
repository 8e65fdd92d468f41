package cover

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/domain"
)

func TestATreeHasWhatEachGridFindsByItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Few values, some of them nearly equal, give repeats, near copies and points on walls.
		value := rapid.Custom(func(t *rapid.T) float64 {
			return float64(rapid.IntRange(-3, 5).Draw(t, "whole")) + rapid.SampledFrom([]float64{0, 0, 1e-13, 1e-4, 0.3}).Draw(t, "rest")
		})
		dim, n, rescale := rapid.IntRange(1, 4).Draw(t, "dim"), rapid.IntRange(1, 40).Draw(t, "n"), rapid.Bool().Draw(t, "rescale")
		points := &domain.List{Dims: dim, Coordinates: rapid.SliceOfN(value, n*dim, n*dim).Draw(t, "points")}
		cloud, err := domain.NewCloud("cloud", points)
		if err != nil {
			t.Fatal(err)
		}
		tree, err := newTree(t.Context(), points, cloud.Bounds(), rescale)
		if err != nil || tree.distinct != cloud.Distinct() {
			t.Fatalf("%v, or not %d distinct points", err, cloud.Distinct())
		}
		for _, k := range []int{2, 4, 8, 1 << 10, 1 << 20, maxK} {
			want, err := Cells(t.Context(), cloud, gridOf(cloud.Bounds(), k, rescale), math.MaxInt)
			if err != nil {
				t.Fatal(err)
			}
			got, cell, spread := tree.cover(k, cloud.Bounds().Centre()), make([]int32, dim), map[int]bool{}
			for x := range slices.Chunk(points.Coordinates, dim) {
				want.Grid.Locate(x, cell)
				if i, ok := got.Find(cell); !ok || !slices.Equal(want.Cell(i), cell) {
					t.Fatalf("k = %d: the cell of %v is lost", k, x)
				} else if !want.Grid.close(x, want.Point(i)) {
					spread[i] = true
				}
			}
			if cells, lone := tree.count(k); cells != want.Len() || lone != cells-len(spread) || !slices.Equal(got.points, want.points) {
				t.Fatalf("k = %d: %d cells of which %d are lone; want %d of which %d are not", k, cells, lone, want.Len(), len(spread))
			}
		}
	})
}

// whole hides that a set's pieces are selective.
type whole struct{ domain.Set }

type wholePiece struct{ domain.Piece }

func hidden(pieces []domain.Piece) []domain.Piece {
	for i, p := range pieces {
		pieces[i] = wholePiece{p}
	}
	return pieces
}

func (s whole) Pieces() []domain.Piece     { return hidden(s.Set.Pieces()) }
func (p wholePiece) Split() []domain.Piece { return hidden(p.Piece.Split()) }

func TestLeavingOutUnwantedPartsChangesNoCover(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, err := domain.Parse(rapid.SampledFrom([]string{"cantor", "carpet", "menger", "sierpinski", "koch"}).Draw(t, "set"), domain.ReadOptions{})
		if err != nil {
			t.Fatal(err)
		}
		grid := CubeGrid(set.Bounds(), rapid.IntRange(1, 10).Draw(t, "k"))
		grid.Margin = rapid.SampledFrom([]float64{0, 0x1p-20, 0.1}).Draw(t, "margin")
		grid.Shift[0] += rapid.SampledFrom([]float64{0, 0.5, -0.3}).Draw(t, "shift")
		got, err := Cells(t.Context(), set, grid, math.MaxInt)
		want, wantErr := Cells(t.Context(), whole{set}, grid, math.MaxInt)
		sameBits := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
		if err != nil || wantErr != nil || !slices.Equal(got.cells, want.cells) || !slices.EqualFunc(got.points, want.points, sameBits) {
			t.Fatalf("the covers differ (%v, %v)", err, wantErr)
		}
	})
}
