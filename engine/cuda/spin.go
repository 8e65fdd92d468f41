//go:build gpu

package cuda

import (
	"fmt"

	kernels "github.com/evalgpu/evalgpu/kernels/cuda"
)

// Spin implements backend.Spinner.
func (w *worker) Spin(numberBytes int) (int, error) {
	const threads, rounds = 256, 4096
	blocks := 8 * w.processors
	return blocks * threads * rounds * kernels.SpinSums, w.do("finding the peak", func() error {
		kernel, err := w.module.Function(fmt.Sprint("spin_float", 8*numberBytes))
		if err != nil {
			return err
		}
		w.launch(kernel, blocks, threads, 0, rounds, w.batches.next)
		return w.wait()
	})
}
