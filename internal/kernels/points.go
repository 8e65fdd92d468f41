package kernels

// The kernels of a stratified sample, whose twins are in domain/stratified.go. Each does as much as whole
// vectors cover, or on arm64 nothing, and returns how much. A position is 64 bits, kept where a coordinate will be.

// An AxisShare picks one axis's bits out of a position on the Morton curve. The position is shifted
// left and masked. Each later round adds a shifted copy, and masks again.
type AxisShare struct {
	Shifts, Masks [7]uint64
	// Bits is how many it picks.
	Bits uint64
}

// Positions places the points from first on, each in its own stretch of the curve, by the random stream of a seed.
func (c *CPU) Positions(positions []float64, seed, first, stretch uint64) (done int) {
	if done = inVectors(len(positions), c.positions != nil); done > 0 {
		c.positions(&positions[0], done, seed, first, stretch)
	}
	return done
}

// Coordinates writes an axis of the points from first on, with random lower bits. column may be positions itself.
func (c *CPU) Coordinates(column, positions []float64, seed, first uint64, share *AxisShare) (done int) {
	if done = inVectors(len(positions), c.coordinates != nil); done > 0 {
		c.coordinates(&column[:done][0], &positions[0], done, seed, first, &share.Shifts[0])
	}
	return done
}
