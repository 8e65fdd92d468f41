package kernels

import "slices"

// Rays is the number of lines along which [CPU.Rectify] follows a neuron. Its row of
// GatherBytes has its value on each, and then its slope along each.
const Rays = GatherBytes / 8 / 2

// Rectify applies the ReLU to whole rows. Where a neuron changes sign less than ahead[i]
// along ray i, it lowers ahead[i] to that distance.
func (c CPU) Rectify(rows []float64, ahead *[Rays]float64) {
	if c.rectify != nil && len(rows) >= 2*Rays {
		c.rectify(&rows[0], len(rows)/(2*Rays), &ahead[0])
		return
	}
	for row := range slices.Chunk(rows, 2*Rays) {
		for i := range ahead {
			value, slope := row[i], row[Rays+i]
			if distance := -value / slope; 0 < distance && distance < ahead[i] {
				ahead[i] = distance
			}
			if on := value > 0 || value == 0 && slope > 0; !on {
				row[i], row[Rays+i] = 0, 0
			}
		}
	}
}
