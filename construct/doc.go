// Package construct builds the ReLU networks of approximation theorems, weight by
// weight, and proves a bound on their error.
//
// [Continuous] is Shen, Yang and Zhang's Theorem 1.1, for a continuous target. [Smooth] is
// Nagler and Langer's Theorem 3.1, for a smooth one, [Composed] their Theorem 4.4, for a
// composition, and [Memorize] their Proposition 3.4, for a table. [Interpolate] and
// [LeastSquares] are baselines. The package recipe chooses a method and its size,
// and also has the classical constructions.
//
// The papers' smaller results are in the package lemma. All are written with the
// packages circuit and gadget.
//
// # Shared options
//
// These mean the same to every method that has them.
//
//   - Smoothing is how the network deals with the ramps at its cells' walls. The default is [Gate].
//   - Ramp is the ramps' width as a fraction of a cell, rounded down to a power of two. The
//     default is 2^−20, or less where that saves copies or there is no smoothing.
//   - WordBits is the length of the longest integer that a weight may hold. The default
//     is 53, which float64 runs exactly. See also [NoWordLimit].
//   - MaxWeight ≥ 2 bounds the magnitude of all weights and biases, at a cost in depth.
//     The default brings them into the theorem's class where that is free, and +Inf never does.
//   - Strict builds a network inside the theorem's class of width, depth and weights, or refuses.
//     Its words may be too long for float64, and it then runs in exact arithmetic.
//   - Seed decides the random choices, such as the copies' offsets and the cells' keys.
package construct
