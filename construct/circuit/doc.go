// Package circuit builds a ReLU network from formulas.
//
// A [Signal] is an affine expression over neurons, with exact coefficients.
// Sums and scalings are free, and [ReLU] makes a neuron in the first layer that
// can compute it. [Circuit.Finish] keeps what the outputs need and carries old
// neurons forward through identity units, so no construction touches a matrix.
//
// A circuit and its signals belong to one goroutine.
package circuit
