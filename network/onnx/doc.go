// Package onnx exchanges ReLU networks with other tools.
//
// An exported model is Gemm and Relu in float64, and reads back with the same
// weights and metadata. An imported model may be any piecewise linear graph of dense
// layers, with branches and other activations. It is rewritten as a chain of layers and ReLUs,
// rounded to float64. The network remembers the model, so that a bracket is true of that as it was written.
//
// docs/onnx.md lists the operators and the limits.
package onnx
