package main

import "github.com/evalgpu/evalgpu/internal/kernels"

// generateRectify writes the kernel of CPU.Rectify.
func generateRectify(k kernel) {
	if k.numberBytes != 8 {
		return
	}
	const half = kernels.GatherBytes / 2
	k.function("rectify", "rows *T, n int, ahead *T")
	row, left, nearest := k.parameter("rows"), k.parameter("n"), k.parameter("ahead")
	m, zero, ahead := mapper{kernel: k}, k.zeroVector(), k.loaded(at(nearest, 0), half/k.vectorBytes)
	k.label("row")
	for i, least := range ahead {
		values, slopes := at(row, i*k.vectorBytes), at(row, half+i*k.vectorBytes)
		value, slope := k.loaded(values, 1)[0], k.loaded(slopes, 1)[0]
		distance := m.of(m.of(zero, minus, value), over, slope)
		change := m.of(least, xor, distance)
		k.keepIf(change, zero, less, distance)
		k.keepIf(change, distance, less, least)
		k.compute(least, least, xor, change)

		on := m.of(k.where(value, equal, zero), and, k.where(zero, less, slope))
		on = m.of(on, or, k.where(zero, less, value))
		k.store(values, m.of(value, and, on))
		k.store(slopes, m.of(slope, and, on))
	}
	k.advance(row, kernels.GatherBytes)
	k.countDown(left, 1, "row")
	k.store(at(nearest, 0), ahead...)
	k.ret()
}
