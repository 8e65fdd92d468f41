package domain

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/memory"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// An Isometry is a linear map into a larger space that keeps distances, up to
// the rounding of its matrix.
type Isometry struct {
	from int
	rows [][]float64 // of a matrix with orthonormal columns
}

// NewIsometry returns a random isometry from ℝ^from into ℝ^to, a pure function of the seed.
func NewIsometry(from, to int, seed uint64) (*Isometry, error) {
	if from < 1 || to < from || to > maxDim {
		return nil, refusal.Errorf("cannot embed a set of ℝ^%d in ℝ^%d; choose a dimension from %d to %d", from, to, from, maxDim)
	}
	random := rand.New(rand.NewPCG(seed, uint64(to)))
	q := &Isometry{from: from, rows: make([][]float64, to)}
	// Gram–Schmidt by hand, since a library's QR rounds differently from one processor to the next.
	var columns [][]float64
	for range from {
		v := make([]float64, to)
		for i := range v {
			v[i] = random.NormFloat64()
		}
		for _, u := range slices.Concat(columns, columns) { // twice is enough
			along := dot(u, v)
			for i := range v {
				v[i] -= float64(along * u[i])
			}
		}
		length := math.Sqrt(dot(v, v))
		for i := range v {
			v[i] /= length
			q.rows[i] = append(q.rows[i], v[i])
		}
		columns = append(columns, v)
	}
	return q, nil
}

func dot(u, v []float64) (sum float64) {
	for i := range u {
		sum += float64(u[i] * v[i])
	}
	return sum
}

// Apply returns the image of a point.
func (q *Isometry) Apply(x []float64) []float64 {
	y := make([]float64, len(q.rows))
	for i, row := range q.rows {
		y[i] = dot(row, x)
	}
	return y
}

// Inverse returns the formulas that take an image back to its point. A target
// composed with them moves with the set.
func (q *Isometry) Inverse() []*formula.Formula {
	inverse := make([]*formula.Formula, q.from)
	for a := range inverse {
		column := make([]float64, len(q.rows))
		for i, row := range q.rows {
			column[i] = row[a]
		}
		inverse[a] = formula.Affine(0, column)
	}
	return inverse
}

// Embed returns the image of a set of this package.
func (q *Isometry) Embed(s Set) (Set, error) {
	if err := Validate(s); err != nil {
		return nil, err
	}
	if q == nil {
		return nil, refusal.Errorf("an isometry is missing; make one with NewIsometry")
	}
	maxCoordinates := memory.Fitting(1<<28, 8)
	if s.Dim() != q.from {
		return nil, refusal.Errorf("an isometry from ℝ^%d cannot move %s, which lies in ℝ^%d", q.from, s, s.Dim())
	}
	name := fmt.Sprintf("%s embedded in ℝ^%d", s, len(q.rows))
	switch s := s.(type) {
	case Finite:
		if s.Points().Len() > int64(maxCoordinates/len(q.rows)) {
			return nil, refusal.Errorf("%s would hold more than %d numbers; use fewer points or a lower dimension", name, maxCoordinates)
		}
		image := &List{Dims: len(q.rows), Coordinates: make([]float64, 0, int(s.Points().Len())*len(q.rows))}
		for x := range slices.Chunk(s.Points().Coordinates, q.from) {
			image.Coordinates = append(image.Coordinates, q.Apply(x)...)
		}
		cloud, err := NewCloud(name, image)
		if err != nil {
			return nil, err
		}
		return cloud, nil
	case charted:
		e := &embedded{extent: extent{name, q.enclose(s.Bounds())}, inner: s, by: q}
		e.chart = sync.OnceValue(e.composeChart)
		if err := e.bounds.Validate(); err != nil {
			return nil, err
		}
		if !IsBox(s) { // a box's corners reach those bounds
			e.bounds = tightBounds(e.Pieces())
		}
		return e, nil
	}
	return nil, refusal.Errorf("cannot embed %s; embed a box, a named or parametric set or a cloud, and thicken it afterwards", s)
}

// enclose returns a box around the image of a box. A dot product of n terms is
// off by less than n·2^-53 of its terms' magnitudes, in any order. The padding
// covers that twice over: for the ends here, and for a point computed elsewhere.
func (q *Isometry) enclose(box Box) Box {
	image := make(Box, len(q.rows))
	rounding := float64(len(box)+2) * 0x1p-52
	for i, row := range q.rows {
		var lo, hi, magnitude float64
		for a, side := range box {
			u, v := float64(row[a]*side.Lo), float64(row[a]*side.Hi)
			if u > v {
				u, v = v, u
			}
			lo, hi, magnitude = lo+u, hi+v, magnitude+(math.Abs(u)+math.Abs(v))
		}
		pad := float64(rounding*magnitude) + 0x1p-1022 // and underflow
		image[i] = formula.Interval{Lo: lo - pad, Hi: hi + pad}
	}
	return image
}

type embedded struct {
	extent
	inner charted
	by    *Isometry
	// chart is made once, since each of its formulas holds the whole inner chart.
	chart func() []*formula.Formula
}

func (e *embedded) Sample(n int64, seed uint64) Points { return sampleChart(e, n, seed) }
func (e *embedded) Pieces() []Piece                    { return e.move(e.inner.Pieces()) }
func (e *embedded) dimension() (float64, bool)         { return KnownDimension(e.inner) }

func (e *embedded) identify(w io.Writer) {
	fmt.Fprintf(w, "embedded %v;", e.by.rows)
	e.inner.identify(w)
}

func (e *embedded) Chart() []*formula.Formula { return e.chart() }

func (e *embedded) composeChart() []*formula.Formula {
	inner, c := e.inner.Chart(), make(chart, e.Dim())
	for i, row := range e.by.rows {
		c[i] = formula.Affine(0, row).Compose(inner)
	}
	return c
}

func (e *embedded) gaps() (gaps []Box) {
	for _, gap := range Gaps(e.inner) {
		gaps = append(gaps, e.by.enclose(gap).clip(e.bounds))
	}
	return gaps
}

// move replaces pieces of the inner set by their images.
func (e *embedded) move(pieces []Piece) []Piece {
	for i, p := range pieces {
		pieces[i] = &embeddedPiece{e, p}
	}
	return pieces
}

type embeddedPiece struct {
	set   *embedded
	inner Piece
}

func (p *embeddedPiece) Box() Box         { return p.set.by.enclose(p.inner.Box()).clip(p.set.bounds) }
func (p *embeddedPiece) Point() []float64 { return p.set.by.Apply(p.inner.Point()) }
func (p *embeddedPiece) Split() []Piece   { return p.set.move(p.inner.Split()) }
