// Package problem pairs a target function with the set on which to approximate it.
package problem

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"reflect"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Spec is a problem as the user typed it.
type Spec struct {
	// Target is a formula or the name of a test function. For [Spec.ResolveTuple] it may be a tuple of formulas.
	Target string `json:"target"`
	// Function, in place of Target, is a target that is known only by its values: a Go function or a program.
	// No file holds it. Resolve then puts its name in Target, and in Digest a hash of the set and of a few values.
	Function formula.Target `json:"-"`
	Digest   string         `json:"digest,omitempty"`
	// On is a set as [domain.Parse] reads it. The default is a named target's own
	// box, or else the unit cube of the target's variables.
	On string `json:"on,omitempty"`
	// Where, if set, keeps the part of a box that meets this condition, as in x^2 + y^2 <= 1.
	Where string `json:"where,omitempty"`
	// Embed, if not 0, moves the set and the target into ℝ^Embed.
	Embed int `json:"embed,omitempty"`
	// EmbedSeed chooses the isometry that does so.
	EmbedSeed uint64 `json:"embed_seed,omitempty"`
	// Thicken enlarges the set by this distance, after any embedding.
	Thicken float64 `json:"thicken,omitempty"`

	// Columns, Transpose, Decimal, Header and Context are the [domain.ReadOptions] for a point file.
	Columns   []string        `json:"columns,omitempty"`
	Transpose bool            `json:"transpose,omitempty"`
	Decimal   string          `json:"decimal,omitempty"`
	Header    *bool           `json:"header,omitempty"`
	Context   context.Context `json:"-"`
}

// A Problem is a target and a set.
type Problem struct {
	Target formula.Target
	Set    domain.Set
	// Spec is nil for a problem made from Go values.
	Spec *Spec
}

// Resolve parses the target and the set, and checks that they fit together.
// It leaves the target's values to [Problem.CheckFinite]. For several outputs there is [Spec.ResolveTuple].
func (s Spec) Resolve() (Problem, error) {
	t, err := s.ResolveTuple()
	if err != nil {
		return Problem{}, err
	}
	return t.Single()
}

// ResolveSet returns the set alone, for work that needs no target.
func (s Spec) ResolveSet() (domain.Set, error) {
	set, err := s.parseSet(s.On)
	if err == nil {
		set, _, err = s.move(set)
	}
	return set, err
}

// WithSet writes out the default set of a problem for a network with so many
// inputs, of which the target need not use all. The target can then be changed
// without the set changing too.
func (s Spec) WithSet(inputs int) Spec {
	targets, err := formula.ParseOutputs(s.Target)
	switch {
	case s.On == "" && s.Function != nil && s.Embed == 0:
		s.On = domain.Cube(inputs, 0, 1).String()
	case s.On != "" || err != nil: // Resolve reports the error
	case targets[0].Box() != nil:
		s.On = domain.Box(targets[0].Box()).String()
	case s.Embed != 0:
		s.On = domain.Cube(inputsOf(targets), 0, 1).String()
	default:
		s.On = domain.Cube(inputs, 0, 1).String()
	}
	return s
}

func inputsOf(targets []*formula.Formula) int {
	inputs := 1
	for _, f := range targets {
		inputs = max(inputs, f.Inputs())
	}
	return inputs
}

func (s Spec) defaultSet(targets []*formula.Formula) domain.Box {
	if box := targets[0].Box(); box != nil {
		return box
	}
	inputs := inputsOf(targets)
	if condition, err := formula.ParseCondition(s.Where); err == nil { // parseSet reports the error
		inputs = max(inputs, condition.Inputs())
	}
	return domain.Cube(inputs, 0, 1)
}

func (s Spec) parseSet(source string) (domain.Set, error) {
	set, err := domain.Parse(source, domain.ReadOptions{
		Columns: s.Columns, Transpose: s.Transpose, Decimal: s.Decimal, Header: s.Header, Context: s.Context,
	})
	if err != nil || s.Where == "" {
		return set, err
	}
	box, ok := set.(domain.Box)
	if !ok {
		return nil, refusal.Errorf("`Where` keeps a part of a box, and %s is not one; give a box, such as `On: \"%s\"`", set, set.Bounds())
	}
	condition, err := formula.ParseCondition(s.Where)
	if err != nil {
		return nil, err
	}
	return domain.Where(box, condition)
}

// move embeds and thickens a set. The isometry is nil without an embedding.
func (s Spec) move(set domain.Set) (_ domain.Set, isometry *domain.Isometry, err error) {
	if s.Embed != 0 {
		if isometry, err = domain.NewIsometry(set.Dim(), s.Embed, s.EmbedSeed); err != nil {
			return nil, nil, err
		}
		if set, err = isometry.Embed(set); err != nil {
			return nil, nil, err
		}
	}
	set, err = domain.Thicken(set, s.Thicken)
	return set, isometry, err
}

// Validate refuses a problem whose parts are missing or do not fit together.
// What [Spec.Resolve] returns is valid.
func (p Problem) Validate() error {
	f, isFormula := p.Target.(*formula.Formula)
	function := reflect.ValueOf(p.Target)
	if p.Target == nil || p.Set == nil || isFormula && f.Validate() != nil || function.Kind() == reflect.Func && function.IsNil() {
		return refusal.Errorf("a problem needs a target and a set")
	}
	if err := domain.Validate(p.Set); err != nil {
		return err
	}
	if isFormula && f.Inputs() > p.Set.Dim() {
		return refusal.Errorf("the target uses x%d, but %s lies in ℝ^%d; use fewer variables, or a set such as `On: \"[0,1]^%[1]d\"`",
			f.Inputs(), p.Set, p.Set.Dim())
	}
	return nil
}

// Fingerprint returns a string that two problems share when they have the same
// target and set, however those are spelled; a cloud counts by its content. It is
// empty if the target is no formula or the set is not from package domain.
func (p Problem) Fingerprint() string {
	f, ok := p.Target.(*formula.Formula)
	if !ok || f.Validate() != nil {
		return ""
	}
	set := domain.Fingerprint(p.Set)
	if set == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(f.Fingerprint() + " on " + set))
	return hex.EncodeToString(sum[:])
}
