package cuda

import _ "embed" // for TrainPTX

// TrainPTX is train.cu, compiled like [PTX].
//
//go:embed train.gen.ptx
var TrainPTX string

// The shape of train.cu's work: a thread sums so many rows at once, and a block has at most so many threads.
const (
	TrainRows    = 4
	TrainThreads = 256
)
