// Package backend is what the engine asks of a device.
package backend

import (
	"context"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/internal/reproducible"
)

// A Backend is a program loaded on a device. Its workers run side by side, each
// used by one goroutine at a time.
type Backend struct {
	// Name says where the work is done.
	Name    string
	Workers []Worker
	// MinBatch is the fewest points that are worth a worker's time, and MaxBatch
	// the most that it should be given at once.
	MinBatch, MaxBatch int
	// Simulated says that the device is a stand-in, whose speed means nothing.
	Simulated bool
	// Tuners, one for each card, choose among its kernels.
	Tuners []Tuner
	// Close, if set, frees the device.
	Close func() error
}

// A Tuner has several kernels for a program, and times them once a run is long enough to repay that.
type Tuner interface {
	// Expect announces n more points. It may call sample, which returns some of them, row after row.
	Expect(ctx context.Context, n int64, sample func() []float64) error
	// Tune tries every kernel now, on the points x.
	Tune(ctx context.Context, x []float64) error
	// Trials has the latest trial of each kernel.
	Trials() []Trial
	// Notices tell the user of kernels that were passed over.
	Notices() []string
}

// A Trial is what a device has found out about one of its kernels.
type Trial struct {
	Device, Kernel string
	// PointsPerSecond leaves out the copies to and from the device. It is 0 if the kernel was not timed.
	PointsPerSecond float64
	// Deferred is the share of its self-check's points that it left to the tape.
	Deferred float64
	InUse    bool
	// Err is why the kernel was passed over: it did not compile, or did not give the CPU's bits.
	Err error
}

// A Worker runs the program.
type Worker interface {
	// Run writes the outputs at the batch's points to y, point after point.
	Run(ctx context.Context, x Batch, y []float64) error
}

// A Reducer is a Worker that can also make points, evaluate a target and
// reduce the errors by itself.
type Reducer interface {
	// Reduce fills a ChunkSum for each chunk of the n points from first on.
	Reduce(ctx context.Context, points *domain.Stratified, target *formula.Code, p float64, first int64, n int, out []ChunkSum) error
}

// A Spinner is a Worker that can show its device's peak.
type Spinner interface {
	// Spin does a millisecond or so of fused multiply-adds on numbers of so many bytes, and returns their count.
	Spin(numberBytes int) (int, error)
}

// A Batch is N points. Coordinate a of point i is X[i*PointStride+a*AxisStride],
// and they lie either in rows without gaps or in columns.
type Batch struct {
	X                       []float64
	N                       int
	PointStride, AxisStride int
	// Shuffled says that neighbours in the batch may be far apart in space.
	Shuffled bool
}

// Slice returns n of the points, from first on.
func (b Batch) Slice(first, n int) Batch {
	b.X, b.N = b.X[first*b.PointStride:], n
	return b
}

// ChunkPoints is the number of points in a ChunkSum. Chunks begin at its multiples,
// so that no sum depends on how the work was shared. survey.cu repeats it.
const ChunkPoints = 1024

// A ChunkSum sums up the errors at one chunk of points. The CUDA kernel tally_errors writes this layout.
type ChunkSum struct {
	// Max is +Inf if an error is not finite.
	Max float64
	// Squares and Powers are the sums of (error/Max)² and (error/Max)^p, which
	// cannot overflow or vanish. They are 0 if Max is 0 or infinite, and Powers also if p is 0.
	Squares, Powers float64
	// At is the first point in the chunk whose error is Max.
	At int64
}

// The order of the sums is the CUDA kernel's: the points go to its threads in turn, and then the halves are added.
const lanes = 128

// SumChunk sums up |y − f|, which it leaves in y.
func SumChunk(y, f []float64, p float64) ChunkSum {
	var t ChunkSum
	for i := range y {
		e := math.Abs(y[i] - f[i])
		y[i] = e
		if !(e <= t.Max) {
			t.Max, t.At = e, int64(i)
			if !(e <= math.MaxFloat64) {
				return ChunkSum{Max: math.Inf(1), At: t.At}
			}
		}
	}
	if t.Max == 0 {
		return t
	}
	var squares, powers [lanes]float64
	for i, e := range y {
		ratio := e / t.Max
		squares[i%lanes] += float64(ratio * ratio)
	}
	if p != 0 {
		addPowers(&powers, y, t.Max, p)
	}
	for half := lanes / 2; half > 0; half /= 2 {
		for i := range half {
			squares[i], powers[i] = squares[i]+squares[i+half], powers[i]+powers[i+half]
		}
	}
	t.Squares, t.Powers = squares[0], powers[0]
	return t
}

var cpu = kernels.CPUs()[0]

func addPowers(sums *[lanes]float64, errs []float64, largest, p float64) {
	twin := func(x, y, _ float64) float64 { return reproducible.Pow(x, y) }
	powers, exponents := make([]float64, lanes), slices.Repeat([]float64{p}, lanes)
	for row := range slices.Chunk(errs, lanes) {
		powers = powers[:len(row)]
		for i, e := range row {
			powers[i] = e / largest
		}
		if p != 1 {
			cpu.Map(kernels.Pow, powers, powers, exponents, exponents, twin)
		}
		for i, power := range powers {
			sums[i] += power
		}
	}
}
