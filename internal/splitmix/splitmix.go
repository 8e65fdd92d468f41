// Package splitmix draws random numbers by index, with no state: the SplitMix64
// generator of Steele, Lea and Flood (2014). The CUDA kernels repeat it.
package splitmix

// At returns number index of the stream that starts from seed.
func At(seed, index uint64) uint64 {
	z := seed + (index+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Unit turns random bits into a number in [0,1).
func Unit(bits uint64) float64 { return float64(int64(bits>>11)) * 0x1p-53 }
