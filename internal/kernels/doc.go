// Package kernels holds the inner loops: one small machine that runs a [Tape],
// the few kinds of [Step] that training takes, and a formula's common operations. They are written in Go,
// in AVX2, AVX-512 and NEON assembly, and in CUDA C. All give the same bits.
//
// It serves the engine and the proof from the weights, and is not meant to be used directly.
package kernels

//go:generate go run ./generate
