package problem

import (
	"cmp"
	"strings"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A Tuple is a problem with a target for each output of a network.
type Tuple struct {
	Targets []formula.Target
	Set     domain.Set
	// Spec is nil for a tuple made from Go values.
	Spec *Spec

	specs []Spec // of each output alone, if there are several
}

// Tuple returns the problem as a tuple of one.
func (p Problem) Tuple() Tuple {
	return Tuple{Targets: []formula.Target{p.Target}, Set: p.Set, Spec: p.Spec}
}

// Output returns the problem of Targets[i] alone.
func (t Tuple) Output(i int) Problem {
	p := Problem{Target: t.Targets[i], Set: t.Set}
	if len(t.specs) == len(t.Targets) {
		p.Spec = &t.specs[i]
	} else if len(t.Targets) == 1 {
		p.Spec = t.Spec
	}
	return p
}

// Single returns the problem of a tuple of one, and refuses any other.
func (t Tuple) Single() (Problem, error) {
	if len(t.Targets) != 1 {
		return Problem{}, refusal.Errorf("the target is a tuple of %d formulas, and only eval of a saved network and train take several outputs; give one of the formulas", len(t.Targets))
	}
	return t.Output(0), nil
}

// Validate is [Problem.Validate] for each output.
func (t Tuple) Validate() error {
	if len(t.Targets) == 0 {
		return Problem{}.Validate()
	}
	for i := range t.Targets {
		if err := t.Output(i).Validate(); err != nil {
			return err
		}
	}
	return nil
}

// Fits refuses a network that does not have an input for each coordinate of the set, and an output for each target.
func (t Tuple) Fits(net *network.Network) error {
	if err := cmp.Or(net.Validate(), t.Validate()); err != nil {
		return err
	}
	if net.Inputs != t.Set.Dim() {
		return refusal.Errorf("the network has %d inputs, and the set %v has %d dimensions; name a set that fits", net.Inputs, t.Set, t.Set.Dim())
	}
	if net.Outputs() != len(t.Targets) {
		return refusal.Errorf("the network has %s, and the target has %d; give a formula for each output, as in `Target: \"(x2, -sin(x1))\"`",
			numeral.Plural(net.Outputs(), "output"), len(t.Targets))
	}
	return nil
}

// NamesNetwork reports whether the target is the path of a network's file, which no formula can be.
func (s Spec) NamesNetwork() bool {
	name := strings.ToLower(s.Target)
	return s.Digest == "" && (strings.HasSuffix(name, ".onnx") || strings.HasSuffix(name, ".safetensors"))
}

// ResolveTuple is [Spec.Resolve] for a target that may be a tuple of formulas, such as (x2, -sin(x1)).
func (s Spec) ResolveTuple() (Tuple, error) {
	switch {
	case s.Function != nil || s.Digest != "":
		p, err := s.resolveFunction()
		return p.Tuple(), err
	case strings.TrimSpace(s.Target) == "":
		return Tuple{}, refusal.Errorf("there is no target; give one, such as `Target: \"sin(2*pi*x)\"`")
	case s.NamesNetwork():
		return Tuple{}, refusal.Errorf("the target %s is a network, and only eval takes one, to measure its distance from another saved network; give a formula", s.Target)
	}
	targets, err := formula.ParseOutputs(s.Target)
	if err != nil {
		return Tuple{}, err
	}
	on := cmp.Or(s.On, s.defaultSet(targets).String())
	unmoved, err := s.parseSet(on)
	for i := 0; err == nil && i < len(targets); i++ {
		err = Problem{Target: targets[i], Set: unmoved}.Validate()
	}
	if err != nil {
		return Tuple{}, err
	}
	set, isometry, err := s.move(unmoved)
	if err != nil {
		return Tuple{}, err
	}
	s.Context = nil
	t := Tuple{Set: set, Spec: &s}
	for _, target := range targets {
		if len(targets) > 1 {
			alone := s
			alone.Target, alone.On = target.String(), on
			t.specs = append(t.specs, alone)
		}
		if region, ok := unmoved.(domain.Constrained); ok {
			target = region.Restrict(target)
		}
		if isometry != nil {
			target = target.Compose(isometry.Inverse())
		}
		t.Targets = append(t.Targets, target)
	}
	return t, nil
}
