package plot

import (
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Output is a figure's file, and words to put in place of the figure's own.
type Output struct {
	// File ends in .png, .svg or .pdf.
	File string
	// Title, if not nil, is the title. An empty one leaves it out.
	Title *string
	// XLabel and YLabel name the axes of the panels, from the top down. Label names
	// the series of an experiment, in their order. An empty entry keeps what is there.
	XLabel, YLabel, Label []string

	beforeSave func(*Figure) error
}

// BeforeSave has see called with the worded figure that the output is about to save.
func BeforeSave(o *Output, see func(*Figure) error) { o.beforeSave = see }

// Worded returns the figure with the output's words.
func (o Output) Worded(f Figure) (Figure, error) {
	if most := max(len(o.XLabel), len(o.YLabel)); most > len(f.Panels) {
		return f, refusal.Errorf("there are labels for the axes of %d panels, and the figure has %d", most, len(f.Panels))
	}
	if len(o.Label) > len(f.Names) {
		return f, refusal.Errorf("`Label` names %d series, and the figure has %d with a name: %q", len(o.Label), len(f.Names), f.Names)
	}
	if o.Title != nil {
		f.Title = *o.Title
	}
	f.Panels = slices.Clone(f.Panels)
	for i := range f.Panels {
		p := &f.Panels[i]
		p.X.Label, p.Y.Label = chosen(o.XLabel, i, p.X.Label), chosen(o.YLabel, i, p.Y.Label)
		p.Series, p.Y.Names = slices.Clone(p.Series), slices.Clone(p.Y.Names)
		for k := range p.Series {
			p.Series[k].Label = o.renamed(p.Series[k].Label, f.Names)
		}
		for k := range p.Y.Names {
			p.Y.Names[k] = o.renamed(p.Y.Names[k], f.Names)
		}
	}
	return f, nil
}

func chosen(texts []string, i int, otherwise string) string {
	if i < len(texts) && texts[i] != "" {
		return texts[i]
	}
	return otherwise
}

func (o Output) renamed(label string, names []string) string {
	for i, name := range names {
		if rest, ok := strings.CutPrefix(label, name); ok && (rest == "" || rest[0] == ':' || rest[0] == '\n') {
			return chosen(o.Label, i, name) + rest
		}
	}
	return label
}

// Save writes the figure to the File, with the output's words.
func (o Output) Save(f Figure) error {
	f, err := o.Worded(f)
	if err == nil && o.beforeSave != nil {
		err = o.beforeSave(&f)
	}
	if err != nil {
		return err
	}
	return f.Save(o.File)
}
