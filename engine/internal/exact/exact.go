// Package exact is the engine's backend that does not round. Only the outputs are
// rounded, once, to the nearest float64.
//
// A number is a sum of signed digits·2^(digitBits·place). A tile of points goes through each
// neuron together, digit by digit, and a digit that they all share is computed once.
package exact

import (
	"context"
	"math/big"
	"slices"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/program"
	"github.com/evalgpu/evalgpu/engine/internal/share"
	"github.com/evalgpu/evalgpu/internal/dyadic"
)

const (
	// patience is the number of points that take much longer than a search for blocks.
	patience = 512
	// maxBatchWork keeps a batch to some seconds, so that progress shows.
	maxBatchWork = 1 << 34
	// rowsPerCheck is how often a tile looks for a cancellation, since one of a large network takes seconds.
	rowsPerCheck = 256
)

// Load prepares a program that was compiled for exact arithmetic.
func Load(p *program.Program, threads int) (*backend.Backend, error) {
	plan, err := share.NewPlan(p, arithmetic{}, patience, true)
	if err != nil {
		return nil, err
	}
	b := &backend.Backend{Name: "cpu (exact)", MinBatch: 16, MaxBatch: min(max(maxBatchWork/p.Cost(), backend.ChunkPoints), share.MaxBatch)}
	for range threads {
		b.Workers = append(b.Workers, plan.NewWorker())
	}
	return b, nil
}

type column = share.Column[int64]

// arithmetic implements [share.Arithmetic].
type arithmetic struct{}

func (arithmetic) Read(to *column, x []float64, stride int, points []int32) {
	for i, point := range points {
		place, low, high := split(x[int(point)*stride])
		if low != 0 {
			digitOf(to, place, len(points))[i] = low
		}
		if high != 0 {
			digitOf(to, place+1, len(points))[i] = high
		}
	}
}

// digitOf returns a column's n values in a place, which are 0 until they are set.
func digitOf(c *column, place, n int) []int64 {
	values, isNew := c.Digit(place, n)
	if isNew {
		clear(values)
	}
	return values
}

func (arithmetic) Write(y []float64, stride int, points []int32, from *column) {
	lowest := 0
	for _, d := range from.Digits {
		lowest = min(lowest, d.Place)
	}
	var sum, part big.Int
	var rounded float64
	for i, point := range points {
		if i == 0 || slices.ContainsFunc(from.Digits, func(d share.Digit[int64]) bool { return d.Values[i] != d.Values[i-1] }) {
			sum.SetInt64(0)
			for _, d := range from.Digits {
				sum.Add(&sum, part.Lsh(part.SetInt64(d.Values[i]), uint(d.Place-lowest)*digitBits))
			}
			rounded = dyadic.New(&sum, lowest*digitBits).Float64()
		}
		y[int(point)*stride] = rounded
	}
}

// A row is a neuron whose bias is a term too, on a value that is always 1.
type row struct {
	terms []term
	relu  bool
	// lastReader is the row after which its value is not needed.
	lastReader int
}

// A term is one digit of a weight, times the value source.
type term struct {
	weight        int64
	place, source int32
}

func (arithmetic) Load(p *program.Program) (func() share.Runner[int64], error) {
	one := len(p.Neurons)
	rows := make([]row, one+1)
	for id, n := range p.Neurons {
		r := &rows[id]
		r.relu, r.terms = n.ReLU, make([]term, 0, len(n.Terms)+1)
		r.add(n.Bias, int32(one))
		for _, t := range n.Terms {
			r.add(t.Weight, t.Source)
			rows[t.Source].lastReader = id
		}
	}
	for _, id := range p.Outputs {
		rows[id].lastReader = one
	}
	return func() share.Runner[int64] {
		m := &machine{rows: rows[:one], outputs: p.Outputs, values: make([]value, one+1)}
		m.values[one] = value{{shared: 1}}
		return m.run
	}, nil
}

// add appends a weight's digits. Those of a long weight's limbs are joined where they meet.
func (r *row) add(weight float64, source int32) {
	place, low, high := split(weight)
	for _, t := range []term{{high, int32(place + 1), source}, {low, int32(place), source}} {
		if t.weight == 0 {
			continue
		}
		if i := len(r.terms) - 1; i >= 0 && r.terms[i].source == source && r.terms[i].place == t.place && length(r.terms[i].weight+t.weight) <= digitBits {
			r.terms[i].weight += t.weight
		} else {
			r.terms = append(r.terms, t)
		}
	}
}

type machine struct {
	rows    []row
	outputs []int32
	values  []value
	nonzero []term
	sum     accumulator
}

func (m *machine) run(ctx context.Context, inputs, outputs []*column, n int) error {
	for first := 0; first < n; first += tilePoints {
		m.sum.points = min(tilePoints, n-first)
		for a, input := range inputs {
			m.sum.release(&m.values[a])
			for i, d := range input.Digits {
				lanes := m.sum.newLanes()
				input.Gather(lanes, i, first)
				m.values[a] = m.sum.appendDigit(m.values[a], d.Place, lanes, survey(lanes, 0, nil))
			}
		}
		for id := len(inputs); id < len(m.rows); id++ {
			m.evaluate(id)
			if id%rowsPerCheck == 0 && ctx.Err() != nil {
				break
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		for o, id := range m.outputs {
			for _, d := range m.values[id] {
				d.copyTo(digitOf(outputs[o], d.place, n)[first:][:m.sum.points])
			}
		}
	}
	return nil
}

func (m *machine) evaluate(id int) {
	r, nonzero := &m.rows[id], m.nonzero[:0]
	for _, t := range r.terms {
		if len(m.values[t.source]) > 0 {
			nonzero = append(nonzero, t)
		}
	}
	m.nonzero = nonzero
	m.sum.release(&m.values[id])
	if len(nonzero) == 0 {
		return
	}
	m.sum.add(nonzero, m.values)
	m.values[id] = m.sum.finish(m.values[id], r.relu)
	for _, t := range nonzero {
		if int(t.source) < id && m.rows[t.source].lastReader == id {
			m.sum.release(&m.values[t.source])
		}
	}
}
