package construct

import (
	"fmt"
	"slices"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Smoothing is how a network deals with the ramps at its cells' walls, on which
// one copy of it computes garbage.
type Smoothing int

const (
	// Gate runs d + 1 shifted copies, shuts those that are near a ramp, and takes
	// the largest of the rest.
	Gate Smoothing = iota
	// Median is the papers' median of 3^d shifted copies.
	Median
	// NoSmoothing is the papers' Lᵖ network: one copy, which is wrong on the ramps.
	NoSmoothing
)

var smoothingNames = []string{"gate", "median", "none"}

func (s Smoothing) valid() bool { return s >= 0 && int(s) < len(smoothingNames) }

// String returns gate, median or none.
func (s Smoothing) String() string {
	if !s.valid() {
		return fmt.Sprintf("Smoothing(%d)", int(s))
	}
	return smoothingNames[s]
}

// MarshalText returns the name.
func (s Smoothing) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads gate, median or none.
func (s *Smoothing) UnmarshalText(text []byte) error {
	i := slices.Index(smoothingNames, string(text))
	if i < 0 {
		return unknownSmoothing(string(text))
	}
	*s = Smoothing(i)
	return nil
}

func unknownSmoothing(name string) error {
	return refusal.Errorf("the smoothing is gate, median or none, not %q", name)
}

// gateSpacing is the distance between gated copies, in ramps. A gate is shut or
// shutting over 4 ramps, so a coordinate touches the gate of one copy at most, and
// one of d + 1 copies is open.
const gateSpacing = 5

func (s Smoothing) copies(dim int) int {
	switch s {
	case Gate:
		return dim + 1
	case Median:
		return whole.Pow(3, dim)
	}
	return 1
}

// widestRamp returns the exponent of the widest ramp that leaves the copies room
// in half a cell.
func (s Smoothing) widestRamp(dim int) int {
	if s == Gate {
		return -1 - whole.CeilLog(gateSpacing*dim+3, 2)
	}
	return -2
}

// offsets returns each copy's shift, in cells.
func (s Smoothing) offsets(dim int, ramp float64) [][]float64 {
	offsets := make([][]float64, s.copies(dim))
	for j := range offsets {
		offsets[j] = make([]float64, dim)
		for i := range dim {
			switch s {
			case Gate:
				offsets[j][i] = float64(gateSpacing*j) * ramp
			case Median:
				offsets[j][i] = float64(j/whole.Pow(3, i)%3-1) * ramp
			}
		}
	}
	return offsets
}

// join makes one neuron of the copies' values, each first clamped to [0, top].
// With smoothing it lies between the values of two copies that are off their ramps.
// Only Gate reads the gates.
func (s Smoothing) join(values, gates []circuit.Signal, top circuit.Number) circuit.Signal {
	clamped := make([]circuit.Signal, len(values))
	for j, value := range values {
		if clamped[j] = gadget.Clamp(value, circuit.Const(top)); s == Gate {
			clamped[j] = gadget.Mask(clamped[j], gates[j], top)
		}
	}
	if s == Gate {
		return circuit.Own(gadget.Max(clamped...))
	}
	return circuit.Own(gadget.Medians(clamped))
}
