package formula

import "github.com/evalgpu/evalgpu/internal/interval"

// Run executes the code on n points at once. Register r is the column
// registers[r*stride:][:n], and the caller fills the inputs' columns. The results
// have the same bits as those of Formula.At.
func (c *Code) Run(registers []float64, stride, n int) {
	column := func(r int32) []float64 { return registers[int(r)*stride:][:n] }
	for _, s := range c.Steps {
		s.run(column(s.Dst), column(s.A), column(s.B), column(s.C))
	}
}

func (s Step) run(dst, a, b, c []float64) {
	a, b, c = a[:len(dst)], b[:len(dst)], c[:len(dst)] // spares the loops their bounds checks
	switch {
	case s.Op == OpConst:
		for i := range dst {
			dst[i] = s.Value
		}
	case s.Op == OpAdd:
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	case s.Op == OpSub:
		for i := range dst {
			dst[i] = a[i] - b[i]
		}
	case s.Op == OpMul:
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	case s.Op == OpDiv:
		for i := range dst {
			dst[i] = a[i] / b[i]
		}
	case s.Op == OpSelect:
		for i := range dst {
			dst[i] = choose(a[i], b[i], c[i])
		}
	case s.Op.Operands() == 2:
		f := operations[s.Op].at2
		for i := range dst {
			dst[i] = f(a[i], b[i])
		}
	default:
		f := operations[s.Op].at
		for i := range dst {
			dst[i] = f(a[i])
		}
	}
}

// at returns the first output at one point, using the registers r.
func (c *Code) at(x, r []float64) float64 {
	for i := range c.Inputs {
		r[i] = x[i]
	}
	for i := range c.Steps {
		switch s := &c.Steps[i]; s.Op {
		case OpConst:
			r[s.Dst] = s.Value
		case OpAdd:
			r[s.Dst] = r[s.A] + r[s.B]
		case OpMul:
			r[s.Dst] = float64(r[s.A] * r[s.B])
		default:
			r[s.Dst] = s.Op.at(r[s.A], r[s.B], r[s.C])
		}
	}
	return r[c.Outputs[0]]
}

// enclose is at for a box.
func (c *Code) enclose(box, r []Interval) Interval {
	for i := range c.Inputs {
		r[i] = box[i]
	}
	for i := range c.Steps {
		switch s := &c.Steps[i]; {
		case s.Op == OpConst:
			r[s.Dst] = interval.Point(s.Value)
		case s.Op == OpMul && s.A == s.B:
			r[s.Dst] = r[s.A].Square()
		default:
			r[s.Dst] = s.Op.enclose(r[s.A], r[s.B], r[s.C])
		}
	}
	return r[c.Outputs[0]]
}
