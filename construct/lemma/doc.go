// Package lemma builds the networks of the two papers' smaller results, each
// within the width and depth of its statement.
//
// From Shen, Yang and Zhang, "Optimal approximation rate of ReLU networks in terms
// of width and depth" (2022): [StepFunction], [FitPoints], [SumBits], [SumBitGroups],
// [SumTableBits], [FitTable], [FitBlocks], [Deepen], [PiecewiseLinear], [Interpolate]
// and [MedianSmooth].
//
// From Nagler and Langer, "Optimal neural network approximation of smooth
// compositional functions on sets with low intrinsic dimension": [NarrowStepFunction],
// [DecodeDigits] and [Monomial]. Their memorization is construct.Memorize.
//
// Weights are exact. A network with words of more than 53 bits says so in its
// WordBits, and needs exact arithmetic.
package lemma
