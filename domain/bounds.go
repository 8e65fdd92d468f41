package domain

// tightBounds returns a box around the pieces. It splits those that reach beyond
// the true points seen so far, until the excess or the effort left is small.
func tightBounds(pieces []Piece) Box {
	const (
		tolerance = 0x1p-12 // of a side
		maxSplits = 4096
	)
	reached := PointBox(pieces[0].Point())
	bounds := reached.Bounds()
	for splits := 0; len(pieces) > 0; {
		for _, p := range pieces {
			reached.include(p.Point())
		}
		var next []Piece
		for _, p := range pieces {
			var parts []Piece
			if splits < maxSplits && reachesBeyond(p.Box(), reached, tolerance) {
				parts = p.Split()
				splits++
			}
			if parts == nil {
				bounds.join(p.Box())
			}
			next = append(next, parts...)
		}
		pieces = next
	}
	bounds.join(reached)
	return bounds
}

func reachesBeyond(box, limit Box, tolerance float64) bool {
	for a, side := range limit {
		if slack := float64(tolerance * (side.Hi - side.Lo)); box[a].Lo < side.Lo-slack || box[a].Hi > side.Hi+slack {
			return true
		}
	}
	return false
}
