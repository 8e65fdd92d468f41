package kernels

// A Function is one that [CPU.Map] applies to columns of float64. It is the operation of the
// same name in package bytecode, and Exp, Sin, Cos, Log and Pow have the bits of package reproducible.
type Function int

// The functions, in the order in which the kernel looks for them.
const (
	Mul Function = iota
	Add
	Sub
	Div
	Select
	Less
	LessEqual
	Equal
	Min
	Max
	Neg
	Abs
	Floor
	Sqrt
	Exp
	Sin
	Cos
	Log
	Pow

	// Functions is their number.
	Functions = iota
)

// mapLanes is a whole number of vectors in every instruction set.
const mapLanes = LineBytes / 8

// inVectors is how many of n numbers a column kernel can take.
func inVectors(n int, present bool) int {
	if !present {
		return 0
	}
	return n / mapLanes * mapLanes
}

// Map sets dst[i] to f of x[i], y[i] and z[i], of which f may ignore the last. Any of them may be dst itself.
// The kernel leaves the last few numbers, and rare cases such as NaN or the sine of a
// huge number, to twin, which must be the same function.
func (c *CPU) Map(f Function, dst, x, y, z []float64, twin func(x, y, z float64) float64) {
	n := len(dst)
	x, y, z = x[:n], y[:n], z[:n]
	for i := 0; i < n; {
		end := n
		if whole := inVectors(n-i, c.columns != nil); whole > 0 {
			i += c.columns(int(f), &dst[i], &x[i], &y[i], &z[i], whole)
			end = min(i+mapLanes, n)
		}
		for ; i < end; i++ {
			dst[i] = twin(x[i], y[i], z[i])
		}
	}
}
