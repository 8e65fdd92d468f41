package kernels

import "golang.org/x/sys/cpu"

func vectorCPUs() []CPU {
	var found []CPU
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ {
		found = append(found, CPU{"avx512", SlotBytesAVX512, assembly(runAVX512Float64), assembly(runAVX512Float32), spinAVX512Float64, spinAVX512Float32,
			columnKernels{columnsAVX512Float64, positionsAVX512Float64, coordinatesAVX512Float64, rectifyAVX512Float64}})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		found = append(found, CPU{"avx2", SlotBytesAVX2, assembly(runAVX2Float64), assembly(runAVX2Float32), spinAVX2Float64, spinAVX2Float32,
			columnKernels{columnsAVX2Float64, positionsAVX2Float64, coordinatesAVX2Float64, rectifyAVX2Float64}})
	}
	return found
}

// The sparse loops wait for the cache, so AVX-512 has none of its own.
var vectorSteppers = map[string][]any{
	"avx512": {
		assemblyLoops(64, gatherAVX2Float64, dotsAVX2Float64, updateAVX512Float64, product1AVX512Float64, product2AVX512Float64, product3AVX512Float64, product4AVX512Float64),
		assemblyLoops(64, gatherAVX2Float32, dotsAVX2Float32, updateAVX512Float32, product1AVX512Float32, product2AVX512Float32, product3AVX512Float32, product4AVX512Float32),
	},
	"avx2": {
		assemblyLoops(32, gatherAVX2Float64, dotsAVX2Float64, updateAVX2Float64, product1AVX2Float64, product2AVX2Float64, product3AVX2Float64),
		assemblyLoops(32, gatherAVX2Float32, dotsAVX2Float32, updateAVX2Float32, product1AVX2Float32, product2AVX2Float32, product3AVX2Float32),
	},
}
