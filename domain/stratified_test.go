package domain_test

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/splitmix"
)

func TestEveryStratumHasOnePoint(t *testing.T) {
	for dim, side := range map[int]int{1: 4096, 2: 64, 3: 16, 6: 4, 12: 2} {
		sample, seen := domain.Cube(dim, 0, 1).Sample(4096, 7), map[int]bool{}
		for i := range sample.Len() {
			cell := 0
			for _, x := range domain.PointAt(sample, i) {
				cell = cell*side + int(x*float64(side))
			}
			seen[cell] = true
		}
		if len(seen) != 4096 {
			t.Errorf("dimension %d: 4096 points meet %d of 4096 cells", dim, len(seen))
		}
	}
}

func TestAnyCountIntegratesWithoutBias(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dim, n := rapid.IntRange(1, 80).Draw(t, "dim"), rapid.IntRange(1000, 3000).Draw(t, "n")
		sample := domain.Cube(dim, 0, 1).Sample(int64(n), rapid.Uint64().Draw(t, "seed"))
		columns := make([]float64, n*dim)
		sample.Fill(0, n, columns, n)
		mean := 0.0
		for i := range n {
			mean += columns[i] * math.Sqrt(columns[(dim-1)*n+i]) / float64(n)
		}
		want := 1.0 / 3
		if dim == 1 {
			want = 0.4
		}
		if !(math.Abs(mean-want) < 0.045) { // six standard errors of a plain sample
			t.Fatalf("the mean of x1·√x%d is %v", dim, mean)
		}
		i := rapid.IntRange(0, n-1).Draw(t, "index")
		if x := domain.PointAt(sample, int64(i)); x[dim-1] != columns[(dim-1)*n+i] || slices.Max(x) >= 1 || slices.Min(x) < 0 {
			t.Fatalf("point %d alone is %v", i, x)
		}
	})
}

// A GPU and the search run the chart, and must meet the points that the host made.
func TestAFractalsSampleIsThatOfItsChart(t *testing.T) {
	const n = 3000
	for _, name := range []string{"cantor", "koch", "sierpinski", "carpet", "menger"} {
		set, err := domain.Parse(name, domain.ReadOptions{})
		if err != nil {
			t.Fatal(err)
		}
		sample := set.Sample(n, 5).(*domain.Stratified)
		got, want := make([]float64, n*set.Dim()), make([]float64, n*set.Dim())
		sample.Fill(0, n, got, n)
		(&domain.Stratified{Count: n, Seed: 5, Chart: sample.Chart}).Fill(0, n, want, n)
		if !slices.Equal(got, want) {
			t.Errorf("%s: the points differ", name)
		}
	}
}

func TestPointsHaveTheBitsOfTheirDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		axes, n := rapid.IntRange(1, 70).Draw(t, "axes"), rapid.IntRange(1, 150).Draw(t, "n")
		count, seed := rapid.Int64Min(int64(n)).Draw(t, "count"), rapid.Uint64().Draw(t, "seed")
		first, columns := rapid.Int64Range(0, count-int64(n)).Draw(t, "first"), make([]float64, axes*n)
		domain.Cube(axes, 0, 1).Sample(count, seed).Fill(first, n, columns, n)
		for i, got := range columns {
			axis, index, stretch := i/n, uint64(first)+uint64(i%n), math.MaxUint64/uint64(count)
			jitter, _ := bits.Mul64(splitmix.At(splitmix.At(seed, 0), index), stretch)
			var word, taken uint64
			for bit := 63 - axis; bit >= 0; bit, taken = bit-axes, taken+1 {
				word |= (index*stretch + jitter) >> bit & 1 << (63 - taken)
			}
			if want := splitmix.Unit(word | splitmix.At(splitmix.At(seed, uint64(axis)+1), index)>>taken); got != want {
				t.Fatalf("coordinate %d of point %d is %v, not %v", axis, index, got, want)
			}
		}
	})
}
