package domain

// A patch is the image of a box of parameters.
type patch struct {
	chart      chart
	parameters Box
	box        Box
	depth      int
	// speeds says how fast each parameter moves the point. It costs as much as a
	// split and changes slowly, so small patches mostly inherit it.
	speeds []float64
}

func (p *patch) Box() Box { return p.box }

func (p *patch) Point() []float64 { return p.chart.at(p.parameters.Centre()) }

func (p *patch) Split() []Piece {
	if p.box.Side() == 0 {
		return nil
	}
	first, speeds := 0, p.speeds
	if len(p.parameters) > 1 {
		if p.depth < 12 || p.depth%8 == 0 {
			speeds = p.measureSpeeds()
		}
		first = p.axisToSplit(speeds)
	}
	part := func(parameters Box) *patch {
		return &patch{p.chart, parameters, p.chart.enclose(parameters).clip(p.box), p.depth + 1, speeds}
	}
	for i := range p.parameters {
		if lower, upper, ok := p.parameters.cut((first+i)%len(p.parameters), 0.5); ok {
			return []Piece{part(lower), part(upper)}
		}
	}
	return nil
}

func (p *patch) measureSpeeds() []float64 {
	speeds := make([]float64, len(p.parameters))
	line := PointBox(p.parameters.Centre())
	for i, side := range p.parameters {
		centre := line[i]
		line[i] = side
		speeds[i] = p.chart.enclose(line).clip(p.box).Side() / (side.Hi - side.Lo)
		line[i] = centre
	}
	return speeds
}

// axisToSplit returns the parameter that alone moves the point furthest. Where
// none explains the size of the box, as at a saddle, it returns the widest.
func (p *patch) axisToSplit(speeds []float64) int {
	width := func(i int) float64 { return p.parameters[i].Hi - p.parameters[i].Lo }
	furthest, widest := 0, 0
	for i := range p.parameters {
		if speeds[i]*width(i) > speeds[furthest]*width(furthest) {
			furthest = i
		}
		if width(i) > width(widest) {
			widest = i
		}
	}
	// A jump moves as far however finely it is cut, and must not starve the others.
	if 4*float64(len(speeds))*speeds[furthest]*width(furthest) < p.box.Side() || width(furthest) < 0x1p-16*width(widest) {
		return widest
	}
	return furthest
}
