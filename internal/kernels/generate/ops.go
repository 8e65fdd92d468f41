package main

import "github.com/evalgpu/evalgpu/internal/kernels"

// term: sum[i] += Value * slot[i]
func (m machine) term() {
	m.addScaled(m.sum, m.factor(at(m.pc, 0)), at(m.slot, 0))
	m.dispatch()
}

// hinge: sum[i] += Value * max(a*slot[i] + b, 0)
func (m machine) hinge() {
	weight, a, b := m.factor(at(m.pc, 0)), m.splat(at(m.pc, 16)), m.splat(at(m.pc, 24))
	for i, x := range m.row(at(m.slot, 0), len(m.sum)) {
		y := m.affine(a, x, b)
		m.compute(y, m.zeros, maximum, y)
		m.addMultiple(m.sum[i], weight, y)
	}
	m.advance(m.pc, 16)
	m.dispatch()
}

// relu: slot[i] = max(sum[i], 0)
func (m machine) relu() {
	m.storeReLU(m.slot, m.sum)
	m.fill(m.sum, at(m.pc, 0))
	m.dispatch()
}

func (m machine) storeReLU(slot integer, sums []vector) {
	for _, sum := range sums {
		m.compute(sum, m.zeros, maximum, sum)
	}
	m.store(at(slot, 0), sums...)
}

// storeSums: slot[i] = sum[i]
func (m machine) storeSums() {
	m.store(at(m.slot, 0), m.sum...)
	m.jump(prime)
}

// scan: for j, column := range list { if column != 0 { found = append(found, j, column) } }
func (m machine) scan() {
	list := m.entry()
	j, count, column := m.integer(), m.integer(), m.integer()
	m.clear(j)
	m.clear(count)
	m.label("scan_column")
	m.move(column, indexed(list, j, 8, 8))
	// Written always and kept only if nonzero, so that there is no branch to mispredict.
	m.move(indexed(m.slot, count, 8, 8), j.As32())
	m.move(indexed(m.slot, count, 8, 12), column.As32())
	m.add(column, m.memory)
	bits := m.loaded(at(column, 0), 1)[0]
	for _, x := range m.row(at(column, m.vectorBytes), len(m.sum)-1) {
		m.compute(bits, bits, or, x)
	}
	m.countIfAny(count, bits)
	m.advance(j, 1)
	m.compare(j, at(list, 0))
	m.jumpIf(less, "scan_column")
	m.move(at(m.slot, 0), count.As32())
	m.jump(prime)
}

// eachFound emits a loop over the columns in the current instruction's scan. The
// body gets a column's index, and its address counted from base.
func (m machine) eachFound(label string, base integer, body func(j, column integer)) {
	next, end, j, column := m.integer(), m.integer(), m.integer(), m.integer()
	m.move(end.As32(), at(m.slot, 0))
	m.move(next, m.slot)
	m.addressOf(end, indexed(next, end, 8, 0))
	m.compare(next, end)
	m.jumpIf(equal, label+"_done")
	m.label(label)
	m.move(j.As32(), at(next, 8))
	m.move(column.As32(), at(next, 12))
	m.add(column, base)
	body(j, column)
	m.advance(next, 8)
	m.compare(next, end)
	m.jumpIf(notEqual, label)
	m.label(label + "_done")
}

// listed: for j, column := range found { sum[i] += weights[j] * column[i] }
func (m machine) listed() {
	weights := m.entry()
	m.eachFound("listed_column", m.memory, func(j, column integer) {
		m.addScaled(m.sum, m.factor(indexed(weights, j, 8, 0)), at(column, 0))
	})
	m.jump(advance)
}

// prefetchBytes is how far ahead a panel asks for weights, which in a large network come from the last cache.
const prefetchBytes = 4096

// panel is listed and relu for several rows at once, a part of the tile at a
// time, so that a vector is loaded once for all the rows.
func (m machine) panel() {
	header := m.entry()
	part, end := m.word(m.memory), m.integer()
	m.addressOf(end, at(part, m.slotBytes))
	m.label("panel_part")
	var rows [kernels.PanelRows][]vector
	for r := range rows {
		rows[r] = m.vectors(m.panelVectors)
		m.fill(rows[r], at(header, 8*(1+kernels.PanelRows+r)))
	}
	m.eachFound("panel_column", part, func(j, column integer) {
		m.multiply(j, j, 8*kernels.PanelRows)
		m.add(j, header)
		m.prefetch(at(j, prefetchBytes))
		x := m.loaded(at(column, 0), m.panelVectors)
		for r, sums := range rows {
			weight := m.factor(at(j, 8*(kernels.PanelHeader+r)))
			for i, sum := range sums {
				m.addMultiple(sum, weight, x[i])
			}
		}
	})
	for r, sums := range rows {
		slot := m.word(at(header, 8*(1+r)))
		m.add(slot, part)
		m.storeReLU(slot, sums)
	}
	m.advance(part, m.panelVectors*m.vectorBytes)
	m.compare(part, end)
	m.jumpIf(notEqual, "panel_part")
	m.jump(prime)
}
