// Package train fits a ReLU network to a target or a table by gradient descent, in
// the engine that runs the constructed networks.
//
// A [Job] gives the same weights, bit for bit, on every device of one machine and at
// any thread count, whether or not it was interrupted and resumed.
package train
