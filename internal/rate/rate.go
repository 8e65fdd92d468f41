package rate

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Point is one measurement of y ≈ C·x^slope.
type Point struct {
	X, Y float64
	// Group numbers the points that share a C.
	Group int
}

// A Rate is a fitted exponent beside the predicted one. What is not known is nil.
type Rate struct {
	Fitted    *float64 `json:"fitted"`
	Predicted *float64 `json:"predicted"`
	// StandardError is that of Fitted, and Margin half the width of its 95%
	// confidence interval. Both take the scatter about the line to be random.
	StandardError *float64 `json:"standard_error"`
	Margin        *float64 `json:"margin"`
	// Inconclusive says that Margin is wider than Fitted is steep, so that not even its sign is known.
	Inconclusive bool `json:"inconclusive,omitempty"`
	// Points counts those in the fit.
	Points int `json:"points"`
	// Why says why there is no Fitted.
	Why string `json:"why,omitempty"`
}

// minSizes is the least number of different X that shows whether points lie on a line.
const minSizes = 3

// Fit returns the least-squares slope of log Y against log X, with an intercept
// for each group. It leaves Predicted to the caller.
func Fit(points []Point) Rate {
	r := Rate{Points: len(points)}
	for _, p := range points {
		if !(p.X > 0 && p.Y > 0) || math.IsInf(p.X, 0) || math.IsInf(p.Y, 0) {
			r.Why = fmt.Sprintf("the value %g at the size %g has no logarithm", p.Y, p.X)
			return r
		}
	}
	x, y, groups, sizes := centred(points)
	if sizes < minSizes {
		r.Why = fmt.Sprintf("a fit needs at least %d different sizes, and has %d", minSizes, sizes)
		return r
	}
	_, slope := stat.LinearRegression(x, y, nil, true)
	var residuals, spread float64
	for i := range x {
		residual := y[i] - slope*x[i]
		residuals += residual * residual
		spread += x[i] * x[i]
	}
	freedom := float64(len(x) - groups - 1)
	standardError := math.Sqrt(residuals / freedom / spread)
	r.Fitted, r.StandardError = &slope, &standardError
	r.Margin = new(standardError * distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(0.975))
	r.Inconclusive = *r.Margin > math.Abs(slope)
	return r
}

// centred returns the logarithms less their group's mean, and the most different
// X that any group has.
func centred(points []Point) (x, y []float64, groups, sizes int) {
	type group struct {
		n, x, y float64
		sizes   map[float64]bool
	}
	all := map[int]*group{}
	for _, p := range points {
		if all[p.Group] == nil {
			all[p.Group] = &group{sizes: map[float64]bool{}}
		}
		g := all[p.Group]
		g.n, g.x, g.y, g.sizes[p.X] = g.n+1, g.x+math.Log(p.X), g.y+math.Log(p.Y), true
		sizes = max(sizes, len(g.sizes))
	}
	for _, p := range points {
		g := all[p.Group]
		x, y = append(x, math.Log(p.X)-g.x/g.n), append(y, math.Log(p.Y)-g.y/g.n)
	}
	return x, y, len(all), sizes
}

// Shown returns the rate as a reader should see it: without a fit, if that says nothing.
// A slope near 0 with a narrow margin is inconclusive in its sign, but does say that the error hardly falls.
func (r Rate) Shown() Rate {
	if !r.Inconclusive || *r.Margin <= 1 {
		return r
	}
	why := fmt.Sprintf("the points allow any slope from %.2f to %.2f", *r.Fitted-*r.Margin, *r.Fitted+*r.Margin)
	return Rate{Predicted: r.Predicted, Points: r.Points, Why: why}
}

// String gives the fitted rate and its margin, or "none".
func (r Rate) String() string {
	if r.Fitted == nil {
		return "none"
	}
	return fmt.Sprintf("%.2f ± %.2f", *r.Fitted, *r.Margin)
}
