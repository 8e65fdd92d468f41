package main

import "github.com/evalgpu/evalgpu/internal/kernels"

// spin: for range rounds { sum[i] += 0*0 }
func (k kernel) spin() {
	k.function("spin", "rounds int")
	rounds := k.parameter("rounds")
	zero, sums := k.vector(), k.vectors(kernels.SpinBytes(k.slotBytes)/k.vectorBytes)
	for _, v := range append(sums, zero) {
		k.zero(v)
	}
	k.label("round")
	for _, sum := range sums {
		k.addProduct(sum, zero, zero)
	}
	k.countDown(rounds, 1, "round")
	k.ret()
}
