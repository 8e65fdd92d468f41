package plot

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/evalgpu/evalgpu/internal/typeset"
)

// apply styles an axis, and makes it span the values with a share of their range to spare.
func (a Axis) apply(to *plot.Axis, values []float64, spare float64) {
	if a.Label != "" {
		// This only keeps room for drawLabelled. On a logarithmic axis the library takes its
		// own label to lie near the end, and shrinks the plot for it.
		to.Label.Text, to.Label.TextStyle.Font, to.Label.Padding = " ", face(fontSize), 2
	}
	to.Tick.Label.Font, to.Tick.Label.Handler = face(fontSize-1), scripts{plot.DefaultTextHandler}
	to.Tick.Length, to.Padding = 3, 0
	forth, back := func(v float64) float64 { return v }, func(v float64) float64 { return v }
	to.Tick.Marker = plot.TickerFunc(linearTicks)
	if a.Log {
		forth, back = math.Log10, func(v float64) float64 { return min(max(math.Pow(10, v), 0x1p-1074), math.MaxFloat64) }
		to.Scale, to.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	}
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if a.shows(v) {
			lo, hi = min(lo, forth(v)), max(hi, forth(v))
		}
	}
	if lo > hi {
		lo, hi = 0, 1
	} else if size := max(math.Abs(lo), math.Abs(hi)); hi-lo <= 1e-12*size || hi-lo < 1e-300 {
		lo, hi = lo-max(size/100, 0.5), hi+max(size/100, 0.5)
	}
	to.Min, to.Max = back(lo-spare*(hi-lo)), back(hi+spare*(hi-lo))
	if a.Names != nil {
		var ticks plot.ConstantTicks
		for i, name := range a.Names {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: printableLines(name)})
		}
		to.Min, to.Max, to.Tick.Marker, to.Tick.Label.Handler = -0.5, float64(len(ticks))-0.5, ticks, plot.DefaultTextHandler
	}
}

// drawLabelled draws a plot whose axes were styled by x and y.
func drawLabelled(c draw.Canvas, p *plot.Plot, x, y Axis) {
	p.Draw(c)
	data, style := p.DataCanvas(c), plain(fontSize)
	style.XAlign = draw.XCenter
	c.FillText(style, vg.Point{X: data.Center().X, Y: c.Min.Y}, printable(x.Label))
	style.Rotation, style.YAlign = math.Pi/2, draw.YTop
	c.FillText(style, vg.Point{X: c.Min.X, Y: data.Center().Y}, printable(y.Label))
}

const mostLabels = 6

// linearTicks puts ticks at the multiples of 1, 2 or 5 times a power of ten.
func linearTicks(lo, hi float64) (ticks []plot.Tick) {
	unit := math.Pow(10, math.Floor(math.Log10((hi-lo)/mostLabels)))
	step := unit
	for _, factor := range []float64{2, 5, 10} {
		if (hi-lo)/step >= mostLabels {
			step = factor * unit
		}
	}
	for k := math.Ceil(lo/step - 1e-9); k <= hi/step+1e-9; k++ {
		ticks = append(ticks, plot.Tick{Value: min(max(k*step, lo), hi), Label: label(k * step)})
	}
	return ticks
}

// logTicks labels powers of ten, and on a short axis their multiples by 2 and 5 too.
func logTicks(lo, hi float64) (ticks []plot.Tick) {
	decades := math.Log10(hi) - math.Log10(lo)
	if decades < 0.7 {
		return linearTicks(lo, hi)
	}
	every := int(math.Ceil(decades / (mostLabels + 1)))
	for e := int(math.Floor(math.Log10(lo))); float64(e) <= math.Log10(hi); e++ {
		for digit := 1; digit <= 9 && (digit == 1 || every == 1); digit++ {
			tick := plot.Tick{Value: float64(digit) * math.Pow10(e)}
			if decades < 2 && (digit == 1 || digit == 2 || digit == 5) {
				tick.Label = label(tick.Value)
			} else if digit == 1 && e%every == 0 {
				tick.Label = power(e)
			}
			if tick.Value >= lo && tick.Value <= hi {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}

var minus = strings.NewReplacer("-", "−")

func power(e int) string { return "10" + typeset.Raise(minus.Replace(strconv.Itoa(e))) }

// label writes a round number.
func label(v float64) string {
	if size := math.Abs(v); size == 0 {
		return "0"
	} else if size > 0.00099 && size < 1e6 {
		return minus.Replace(strconv.FormatFloat(v, 'g', 13, 64))
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(v, 'e', 12, 64), "e")
	e, _ := strconv.Atoi(exponent)
	return minus.Replace(strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")) + "×" + power(e)
}
