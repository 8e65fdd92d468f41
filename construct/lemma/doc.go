// Package lemma builds the networks of the two papers' smaller results, each
// within the width and depth of its statement.
//
// From Shen, Yang and Zhang, "Optimal approximation rate of ReLU networks in terms
// of width and depth" (2022): [StepFunction], [FitPoints], [SumBits], [SumBitGroups],
// [SumTableBits], [FitTable], [FitBlocks], [Deepen], [PiecewiseLinear], [Interpolate]
// and [MedianSmooth].
//
// Weights are exact. A network with words of more than 53 bits says so in its
// WordBits, and needs exact arithmetic.
package lemma
