// Package construct builds the ReLU networks of approximation theorems, weight by
// weight, and proves a bound on their error.
//
// [Continuous] is Shen, Yang and Zhang's Theorem 1.1, for a continuous target on a
// box. [Smooth] is Nagler and Langer's Theorem 3.1, for a smooth target on any set,
// and [Memorize] their Proposition 3.4, for a table. Each returns a network and its
// [Guarantee], which is also saved with the network.
//
// The papers' smaller results are in the package lemma. All are written with the
// packages circuit and gadget.
package construct
