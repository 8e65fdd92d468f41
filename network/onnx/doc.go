// Package onnx exchanges fully connected ReLU networks with other tools.
//
// An exported model is Gemm and Relu in float64, and reads back with the same
// weights and metadata. An imported model may be any chain of affine steps and
// ReLUs: neighbouring affine steps are folded into one layer, rounded to float64.
//
// docs/onnx.md lists the operators and the limits.
package onnx
