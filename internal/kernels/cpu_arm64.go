package kernels

func vectorCPUs() []CPU {
	return []CPU{{"neon", SlotBytesNEON, assembly(runNEONFloat64), assembly(runNEONFloat32), spinNEONFloat64, spinNEONFloat32,
		columnKernels{columns: columnsNEONFloat64, rectify: rectifyNEONFloat64}}}
}

var vectorSteppers = map[string][]any{
	"neon": {
		assemblyLoops(16, gatherNEONFloat64, dotsNEONFloat64, updateNEONFloat64, product1NEONFloat64, product2NEONFloat64, product3NEONFloat64, product4NEONFloat64),
		assemblyLoops(16, gatherNEONFloat32, dotsNEONFloat32, updateNEONFloat32, product1NEONFloat32, product2NEONFloat32, product3NEONFloat32, product4NEONFloat32),
	},
}
