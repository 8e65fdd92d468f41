package train

import "cmp"

// GuessSeconds is about how long one core takes to train a dense network with so many
// weights. It runs nothing, and may be off by a factor of a few.
func (o Options) GuessSeconds(weights float64) float64 {
	const perPoint, perWeightAndPoint = 2e-7, 5e-11
	points := float64(cmp.Or(o.Steps, DefaultSteps)) * float64(cmp.Or(o.Batch, DefaultBatch))
	return points * (perPoint + weights*perWeightAndPoint)
}
