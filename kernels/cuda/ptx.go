// Package cuda holds the CUDA kernels' source, and the PTX that `make generate` compiles from it.
package cuda

import _ "embed" // for PTX

// PTX is kernels.cu, compiled by CUDA 12.0 for compute capability 7.0. A driver
// refuses PTX from a toolkit newer than itself, hence the old one.
//
//go:embed kernels.gen.ptx
var PTX string

// What the PTX needs.
const (
	MinDriverVersion = 12000
	MinCapability    = 7
)

// The kernels' limits, which the .cuh files repeat.
const (
	Warp         = 32
	MaxTeams     = 32
	TallyThreads = 128
	SpinSums     = 16
)
