// Package memorize is Nagler and Langer's Proposition 3.4: a network that returns a table's labels at its points.
package memorize

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/memory"
	"github.com/evalgpu/evalgpu/internal/provenance"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// Build is construct.Memorize.
func Build(ctx context.Context, table *domain.Table, resolution float64, o method.Options) (*method.Result, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	limit := o.WordLimit()
	rows, err := distinctRows(table)
	if err != nil {
		return nil, err
	}
	g := &guarantee.Record{Kind: guarantee.Memorized, Theorem: guarantee.Theorem{Name: "Nagler–Langer, Proposition 3.4"}, Layout: &guarantee.Layout{}}
	if g.N, g.L, err = parameters(o, len(rows)); err != nil {
		return nil, err
	}
	if o.CheckStrict(g.N, g.L, 1) != nil {
		side := whole.CeilRoot(len(rows), 2)
		n := g.N + whole.Largest(side+1, func(more int) bool { return o.CheckStrict(g.N+more-1, whole.CeilDiv(side, g.N+more-1), 1) != nil })
		return nil, refusal.Errorf("N = %d, L = %d is too narrow or too deep for the class of `Strict`, whose words have at most %d bits; `N: %d, L: %d` would work",
			g.N, g.L, method.LongestWord, n, whole.CeilDiv(side, n))
	}
	labels, err := roundLabels(g, table, resolution, limit)
	if err != nil {
		return nil, err
	}
	line, err := project(ctx, table, rows, labels.Of, o.Seed)
	if err != nil {
		return nil, err
	}
	memory := gadget.Memory{Keys: line.keys, Columns: [][]int{line.levels}, Slack: keySlack}
	if err := method.Arrange(g, &memory, o); err != nil {
		return nil, err
	}
	c, x := circuit.New(table.Points.Dims)
	key := line.key(x)
	circuit.Mark("projection", key)
	level, _ := memory.Recall(key)
	net, err := c.Finish(level[0].Mul(dyadic.Float(labels.Step)).Add(circuit.Float(labels.Low)))
	if err != nil {
		return nil, err
	}
	net.WordBits, g.Cells, g.Stages = memory.WordBits(), int64(len(line.keys)), c.Stages()
	bits := g.Layout.KeyBits + whole.Bits(labels.Top)
	method.State(g, func() method.Class { return method.MemoryClass(g.N, g.L, table.Points.Dims, bits) })
	if net, err = method.Conform(g, net, o); err != nil {
		return nil, err
	}
	method.Note(g, "Nothing is promised away from the table's points.")
	result, err := method.Seal(g, net)
	if err != nil {
		return nil, err
	}
	return result, provenance.RememberTable(net, table, true)
}

func parameters(o method.Options, points int) (n, l int, err error) {
	side := whole.CeilRoot(points, 2)
	switch n, l = o.N, o.L; {
	case n < 0 || l < 0:
		return 0, 0, method.CheckParameters(n, l)
	case n == 0:
		l = max(l, 1)
		n = max(2, whole.CeilDiv(side, min(l, side))) // the class of N = 1 is empty
	case l == 0:
		l = whole.CeilDiv(side, min(n, side))
	case whole.Mul(n, l) < side:
		return 0, 0, refusal.Errorf("N = %d, L = %d hold %d points, and the table has %d; N = %d, L = %d would hold them", n, l, n*n*l*l, points, whole.CeilDiv(side, l), l)
	}
	return n, l, nil
}

// distinctRows checks a table, and returns one row for each of its points.
func distinctRows(table *domain.Table) ([]int, error) {
	if table == nil || table.Points == nil {
		return nil, refusal.Errorf("there is no table to memorize")
	}
	points := table.Points
	if _, err := domain.NewCloud("the table", points); err != nil {
		return nil, err
	}
	if int64(len(table.Labels)) != points.Len() {
		return nil, refusal.Errorf("the table has %d points and %d labels", points.Len(), len(table.Labels))
	}
	if err := method.CheckMemory(4 * method.BytesPerWeight * float64(len(table.Labels))); err != nil {
		return nil, refusal.Errorf("the table is too large: %w; %.0f rows would fit", err, memory.Budget()/(4*method.BytesPerWeight))
	}
	rows := make([]int, len(table.Labels))
	for i, label := range table.Labels {
		rows[i] = i
		if !(math.Abs(label) <= method.LargestValue) {
			return nil, refusal.Errorf("%s has the label %g, and labels must stay within ±%.3g", method.Place(table, i), label, method.LargestValue)
		}
	}
	compare := func(i, j int) int { return slices.Compare(points.Row(i), points.Row(j)) }
	slices.SortFunc(rows, func(i, j int) int { return cmp.Or(compare(i, j), i-j) })
	for k := 1; k < len(rows); k++ {
		if i, j := rows[k-1], rows[k]; compare(i, j) == 0 && table.Labels[i] != table.Labels[j] {
			return nil, refusal.Errorf("%s and %s have the same point, %v, but the labels %v and %v; remove one, or add a column that tells them apart",
				method.Place(table, i), method.Place(table, j), points.Row(i), table.Labels[i], table.Labels[j])
		}
	}
	return slices.CompactFunc(rows, func(i, j int) bool { return compare(i, j) == 0 }), nil
}

// roundLabels rounds the labels to levels, and records by how much.
func roundLabels(g *guarantee.Record, table *domain.Table, asked float64, wordLimit int) (*method.Levels, error) {
	t := &method.Levels{Low: slices.Min(table.Labels), Step: cmp.Or(asked, table.Resolution), Of: make([]int, len(table.Labels))}
	if t.Step == 0 {
		t.Step = commonStep(table.Labels)
	}
	if !(t.Step > 0 && t.Step <= method.LargestValue) {
		return nil, refusal.Errorf("the resolution must be positive and finite, not %g", t.Step)
	}
	bits := min(wordLimit, network.Float64Bits) - 1
	if span := slices.Max(table.Labels) - t.Low; span/t.Step > math.Ldexp(1, bits) {
		finest := math.Ldexp(1, whole.CeilLog2(span)-bits)
		if asked != 0 {
			return nil, refusal.Errorf("the labels span %g, so %d bits cannot hold them to a resolution of %g; %g would fit", span, bits+1, asked, finest)
		}
		t.Step = finest
		method.Note(g, "The labels have more digits than %d bits hold over their range, so their resolution is %.3g.", bits+1, finest)
	}
	worst := 0.0
	for i, label := range table.Labels {
		t.Of[i] = int(math.Round((label - t.Low) / t.Step))
		worst = max(worst, t.Value(t.Of[i]).Sub(interval.Point(label)).Mag())
	}
	t.Top, g.Resolution, g.Upper = slices.Max(t.Of), t.Step, &worst
	return t, nil
}

// commonStep returns the largest power of two that divides all the values.
func commonStep(values []float64) float64 {
	exponent := math.Ilogb(method.LargestValue)
	for _, v := range values {
		if m, e := dyadic.Split(v); m != 0 {
			exponent = min(exponent, e)
		}
	}
	if !slices.ContainsFunc(values, func(v float64) bool { return v != 0 }) {
		return 1
	}
	return math.Ldexp(1, exponent)
}
