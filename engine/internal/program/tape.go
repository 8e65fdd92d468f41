package program

import (
	"math"

	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Machine describes how a backend lays out and shares a tile.
type Machine struct {
	SlotBytes int
	// Teams is the number of tapes that run side by side on one tile.
	Teams int
	// Slots is how many values fit in its fast memory. A tile may still need more.
	Slots int
	// ScanBytes is the room for the scan of a list.
	ScanBytes func(columns int) int
}

// An Image is a program laid out for a Machine.
type Image struct {
	kernels.Tape
	// Starts is where each team's part of the code begins.
	Starts []uint32
	// Outputs has the outputs' slots. Input i is in slot i.
	Outputs []uint32
	// TileBytes is the memory that a tile needs.
	TileBytes int
}

// Assemble writes the program's tape for m.
func (p *Program) Assemble(m Machine) (*Image, error) {
	stages := p.schedule(m)
	offsets, size := p.allocate(stages, m)
	a := assembler{Program: p, offsets: offsets, listAt: make([]int, len(p.Lists))}
	a.Table = make([]uint64, 0, p.tableLength(stages))
	for i, list := range p.Lists {
		a.listAt[i] = len(a.Table)
		a.Table = append(a.Table, uint64(len(list)))
		for _, value := range list {
			a.Table = append(a.Table, uint64(offsets[value]))
		}
	}
	shares := make([][][]task, len(stages))
	image := &Image{TileBytes: size}
	for s, stage := range stages {
		shares[s] = balance(stage, m.Teams)
	}
	for team := range m.Teams {
		image.Starts = append(image.Starts, uint32(len(a.Code)))
		a.emit(kernels.OpSync, 0, 0, 0)
		for s := range stages {
			for _, t := range shares[s][team] {
				a.task(t)
			}
			if m.Teams > 1 {
				a.emit(kernels.OpSync, 0, 0, 0)
			}
		}
		a.emit(kernels.OpEnd, 0, 0, 0)
	}
	if size > math.MaxInt32 || len(a.Table) >= 1<<(32-kernels.OpBits) {
		return nil, refusal.Errorf("the network is too large for the engine, which holds 2 GiB of live neurons for a tile and 2^28 shared weights")
	}
	for _, value := range p.Outputs {
		image.Outputs = append(image.Outputs, uint32(offsets[value]))
	}
	image.Tape = a.Tape
	return image, nil
}

// tableLength lets the table be allocated once, since most of a large network is in it.
func (p *Program) tableLength(stages [][]task) (length int) {
	for _, list := range p.Lists {
		length += 1 + len(list)
	}
	for _, stage := range stages {
		for _, t := range stage {
			if t.op == kernels.OpScan || p.Neurons[t.writes[0]].listed.empty() {
				continue
			}
			columns := len(p.Lists[p.Neurons[t.writes[0]].listed.list])
			if t.op == kernels.OpPanel {
				length += kernels.PanelHeader + kernels.PanelRows*columns
			} else {
				length += columns
			}
		}
	}
	return length
}

type assembler struct {
	*Program
	kernels.Tape
	offsets []int
	listAt  []int
}

func (a *assembler) emit(op kernels.Op, value uint64, slotOf int32, at int) {
	a.Code = append(a.Code, kernels.Instruction{Value: value, Slot: uint32(a.offsets[slotOf]), Code: op | uint32(at)<<kernels.OpBits})
}

func (a *assembler) task(t task) {
	switch t.op {
	case kernels.OpScan:
		a.emit(kernels.OpScan, 0, t.writes[0], a.listAt[int(t.writes[0])-len(a.Neurons)])
	case kernels.OpPanel:
		a.panel(t.writes)
	default:
		a.row(t.writes[0])
	}
}

func (a *assembler) row(id int32) {
	n := &a.Neurons[id]
	a.Code[len(a.Code)-1].Value = a.Arithmetic.Bits(n.Bias)
	a.terms(n.Terms[:n.listed.from])
	if !n.listed.empty() {
		list := n.listed.list
		a.emit(kernels.OpListed, uint64(a.listAt[list]), a.scanOf(list), len(a.Table))
		a.weights(n)
	}
	a.terms(n.Terms[n.listed.to:])
	if n.ReLU {
		a.emit(kernels.OpReLU, 0, id, 0)
	} else {
		a.emit(kernels.OpStore, 0, id, 0)
	}
}

func (a *assembler) terms(terms []Term) {
	for _, t := range terms {
		source := &a.Neurons[t.Source]
		if !source.inlined {
			a.emit(kernels.OpTerm, a.Arithmetic.Bits(t.Weight), t.Source, 0)
			continue
		}
		inner, bias := source.Terms[0], a.Arithmetic.Bits(source.Bias)
		a.emit(kernels.OpHinge, a.Arithmetic.Bits(t.Weight), inner.Source, 0)
		a.Code = append(a.Code, kernels.Instruction{Value: a.Arithmetic.Bits(inner.Weight), Slot: uint32(bias), Code: uint32(bias >> 32)})
	}
}

// weights adds the rows' listed weights to the table, column by column.
func (a *assembler) weights(rows ...*Neuron) {
	at := len(a.Table)
	a.Table = append(a.Table, make([]uint64, len(rows)*len(a.Lists[rows[0].listed.list]))...)
	for r, n := range rows {
		for _, t := range n.Terms[n.listed.from:n.listed.to] {
			a.Table[at+int(t.column)*len(rows)+r] = a.Arithmetic.Bits(t.Weight)
		}
	}
}

// panel repeats its last row if it is short of some.
func (a *assembler) panel(ids []int32) {
	var header [kernels.PanelHeader]uint64
	var rows [kernels.PanelRows]*Neuron
	for r := range rows {
		id := ids[min(r, len(ids)-1)]
		rows[r] = &a.Neurons[id]
		header[1+r], header[1+kernels.PanelRows+r] = uint64(a.offsets[id]), a.Arithmetic.Bits(rows[r].Bias)
	}
	list := rows[0].listed.list
	header[0] = uint64(a.listAt[list])
	a.emit(kernels.OpPanel, 0, a.scanOf(list), len(a.Table))
	a.Table = append(a.Table, header[:]...)
	a.weights(rows[:]...)
}
