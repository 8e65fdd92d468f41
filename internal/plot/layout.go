package plot

import (
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	columnWidth             = 3.4 * vg.Inch
	margin        vg.Length = 4
	sampleWidth   vg.Length = 14
	scaleHeight   vg.Length = 34
	legendSize              = fontSize - 1
	usableWidth             = columnWidth - 2*margin
	singleHeight  vg.Length = 165
	sharedHeight  vg.Length = 110
	crowdedHeight vg.Length = 200
	nameHeight    vg.Length = 24
)

// A strip is a part of the figure that has its whole width.
type strip struct {
	height vg.Length
	draw   func(draw.Canvas)
}

// strips lays the figure out from the top down.
func (f Figure) strips() (strips []strip) {
	title := plain(fontSize)
	title.XAlign = text.XCenter
	for _, line := range wrap(f.Title, title, usableWidth, 2) {
		strips = append(strips, strip{lineHeight, func(c draw.Canvas) { c.FillText(title, vg.Point{X: c.Center().X, Y: c.Min.Y}, line) }})
	}
	var plots []*plot.Plot
	var inset vg.Length // the panels' data start at the same place
	for _, panel := range f.Panels {
		plots = append(plots, panel.plot())
		inset = max(inset, insetOf(plots[len(plots)-1]))
	}
	for i, panel := range f.Panels {
		height := singleHeight
		if m := panel.Map; m != nil {
			height = 24 + (usableWidth-inset)*vg.Length(min(max((m.YMax-m.YMin)/(m.XMax-m.XMin), 0.4), 1.25))
		} else if len(f.Panels) > 1 {
			height = sharedHeight
		}
		if len(f.Panels) == 1 && len(f.Names) > 3 {
			height = crowdedHeight
		}
		height = max(height, 24+nameHeight*vg.Length(len(panel.Y.Names)))
		strips = append(strips, strip{height + margin, func(c draw.Canvas) {
			drawLabelled(draw.Crop(c, inset-insetOf(plots[i]), -margin, 0, -margin), plots[i], panel.X, panel.Y)
		}})
		if panel.Map != nil {
			strips = append(strips, strip{scaleHeight, func(c draw.Canvas) { panel.Map.drawScale(draw.Crop(c, inset-margin, -margin, 0, -margin)) }})
		}
	}
	strips = append(strips, f.legend()...)
	small := plain(legendSize)
	for _, line := range wrap(strings.Join(f.Notes, " "), small, usableWidth, 8) {
		strips = append(strips, strip{lineHeight - 1.5, func(c draw.Canvas) { c.FillText(small, vg.Point{X: margin, Y: c.Min.Y - 1.5}, line) }})
	}
	return strips
}

func insetOf(p *plot.Plot) vg.Length {
	return p.DataCanvas(draw.Canvas{Rectangle: vg.Rectangle{Max: vg.Point{X: usableWidth, Y: singleHeight}}}).Min.X
}

func (panel Panel) plot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	var xs, ys []float64
	spare := 0.04
	if m := panel.Map; m != nil {
		p.Add(m.bold().picture())
		xs, ys, spare = []float64{m.XMin, m.XMax}, []float64{m.YMin, m.YMax}, 0.02
	} else {
		faint := draw.LineStyle{Color: color.Gray{0xe4}, Width: 0.3}
		p.Add(&plotter.Grid{Vertical: faint, Horizontal: faint})
	}
	for _, s := range panel.Series {
		p.Add(drawn{s, panel.X, panel.Y})
		xs, ys = append(xs, s.X...), slices.Concat(ys, s.Y, s.Low, s.High)
	}
	panel.X.apply(&p.X, xs, spare)
	panel.Y.apply(&p.Y, ys, spare)
	return p
}

// legend lies below the panels, where it hides nothing. Entries fill each line in turn.
func (f Figure) legend() []strip {
	style := plain(legendSize)
	var lines [][]func(draw.Canvas)
	x := usableWidth
	for _, panel := range f.Panels {
		for _, s := range panel.Series {
			for i, part := range wrap(s.Label, style, usableWidth-sampleWidth-3, 3) {
				width := sampleWidth + 3 + style.Width(part)
				if i > 0 || x+width > usableWidth {
					lines, x = append(lines, nil), 0
				}
				left := margin + x
				lines[len(lines)-1] = append(lines[len(lines)-1], func(c draw.Canvas) {
					if i == 0 {
						s.sample(c, left, left+sampleWidth, c.Min.Y+3.8)
					}
					c.FillText(style, vg.Point{X: left + sampleWidth + 3, Y: c.Min.Y}, part)
				})
				x += width + 10
			}
		}
	}
	strips := []strip{{2, func(draw.Canvas) {}}}
	for _, line := range lines {
		strips = append(strips, strip{lineHeight, func(c draw.Canvas) {
			for _, entry := range line {
				entry(c)
			}
		}})
	}
	return strips
}
