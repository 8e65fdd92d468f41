package evalgpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/report"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/provenance"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/split"
	"github.com/evalgpu/evalgpu/network"
	"github.com/evalgpu/evalgpu/network/netfile"
)

// EvalOptions are the choices of [Eval]. Set Problem and Recipe, or Network.
type EvalOptions struct {
	// Network is the file of the network to measure. Without one, Recipe constructs it,
	// by default with Measure's P and Seed.
	Network string
	Recipe  recipe.Recipe
	// Problem's fields that are set take the place of those that a saved network remembers.
	// Reset names those that do so even if they are zero, such as "Thicken". For a saved network
	// the Target may be a tuple of formulas, or the file of another network.
	Problem problem.Spec
	Reset   []string
	// Data, in place of a Problem, is the file of a table with a label for each output.
	Data string
	Read domain.ReadOptions
	// Output picks one of several outputs, counted from 1.
	Output  *int
	Measure sup.Options

	// With a Dir, the points are shared among Parts tasks of an experiment, which gives the same
	// answer bit for bit. The Resources are those of Measure.Engine.
	RunOptions
	Parts int
}

// Eval constructs or loads a network, and measures its error.
func Eval(ctx context.Context, o EvalOptions) (*Result, error) {
	o.Resources = tasks.Resources{Device: o.Measure.Engine.Device, Threads: o.Measure.Engine.Threads}
	anywhere := o.Measure
	anywhere.Engine.Device = "" // which may be a cluster's
	if err := cmp.Or(anywhere.Validate(), o.validate(), o.checkChoices()); err != nil {
		return nil, err
	}
	if o.Network == "" {
		net, p, err := o.constructed(ctx)
		if err != nil {
			return nil, err
		}
		return o.againstTargets(ctx, net, p.Tuple())
	}
	net, err := netfile.Load(o.Network)
	switch {
	case err != nil:
		return nil, err
	case o.Data != "":
		return o.againstTable(ctx, net)
	case o.Problem.NamesNetwork():
		return o.againstNetwork(ctx, net)
	}
	t, err := resolveTupleFor(ctx, net, o.Network, o.Problem, o.Reset)
	if err == nil {
		err = o.checkInputs(*t.Spec, o.Network)
	}
	if err != nil {
		return nil, err
	}
	return o.againstTargets(ctx, net, t)
}

// checkChoices refuses the options that do not go together.
func (o *EvalOptions) checkChoices() error {
	switch s := o.Problem; {
	case o.Network != "" && o.Recipe != (recipe.Recipe{}):
		return refusal.Errorf("a recipe is for constructing a network, and %s is given; leave one out", o.Network)
	case o.Data != "" && o.Network == "":
		return refusal.Errorf("`Data` measures a saved network against a table; name the network's file")
	case o.Data != "" && (namesTarget(s) || s.On != "" || s.Where != "" || s.Embed != 0 || s.Thicken != 0):
		return refusal.Errorf("with `Data`, the table's rows are the set and its labels the target; leave out the other target and set")
	case o.Data != "" && o.Plot.File != "":
		return refusal.Errorf("there is no figure of the error against a table; leave out `Plot`")
	case o.Dir != "" && (o.Data != "" || s.NamesNetwork() || o.Measure.Below != 0):
		return refusal.Errorf("a measurement in parts takes neither `Data`, nor `Below`, nor a network as its target; leave out `Dir`")
	}
	return nil
}

// picked returns the output of a network that was asked for, or all.
func (o *EvalOptions) picked(net *network.Network) (*network.Network, error) {
	if o.Output == nil {
		return net, nil
	}
	return net.Output(*o.Output)
}

func (o *EvalOptions) againstTargets(ctx context.Context, whole *network.Network, t problem.Tuple) (*Result, error) {
	net, err := o.picked(whole)
	switch {
	case err != nil:
		return nil, err
	case len(t.Targets) == 1 && net.Outputs() > 1:
		return nil, refusal.Errorf("the network has %d outputs, and the target has 1; give a tuple of %[1]d formulas, or pick one with `Output`, from 1 to %[1]d", net.Outputs())
	case len(t.Targets) > 1 && o.Output != nil:
		if err := t.Fits(whole); err != nil {
			return nil, err
		}
		t = t.Output(*o.Output - 1).Tuple()
	}
	if o.Dir != "" && len(t.Targets) > 1 {
		return nil, refusal.Errorf("a measurement in parts takes one output; pick one with `Output`, or leave out `Dir`")
	} else if o.Dir != "" {
		return o.inParts(ctx, net, t.Output(0))
	}
	measured, err := sup.MeasureTuple(ctx, net, t, o.Measure)
	if err != nil {
		return nil, err
	}
	return &Result{Model: net, Report: measured}, saveFigure(o.Plot, func() (report.Figure, error) {
		return errorFigure(ctx, net, t.Output(measured.Worst()), o.Measure, measured)
	})
}

// errorFigure draws the report's worst output, whose problem is p.
func errorFigure(ctx context.Context, net *network.Network, p problem.Problem, o sup.Options, r *sup.Report) (report.Figure, error) {
	net, err := net.Output(r.Worst() + 1)
	if err != nil {
		return report.Figure{}, err
	}
	figure, err := report.ErrorFigure(ctx, net, p, o, r)
	if r.Outputs != nil {
		figure.Title = fmt.Sprintf("Output %d of %s", r.Worst()+1, figure.Title)
	}
	return figure, err
}

func (o *EvalOptions) againstNetwork(ctx context.Context, whole *network.Network) (*Result, error) {
	other, err := netfile.Load(o.Problem.Target)
	if err != nil {
		return nil, err
	}
	set, err := o.setOfBoth(ctx, whole, other)
	if err != nil {
		return nil, err
	}
	net, err := o.picked(whole)
	if err == nil && other.Outputs() == whole.Outputs() {
		other, err = o.picked(other)
	}
	if err != nil {
		return nil, err
	}
	measured, err := sup.Distance(ctx, net, other, set, o.Measure)
	if err != nil {
		return nil, err
	}
	measured.Target = o.Problem.Target
	return &Result{Model: net, Report: measured}, saveFigure(o.Plot, func() (_ report.Figure, err error) {
		if other, err = other.Output(measured.Worst() + 1); err != nil {
			return report.Figure{}, err
		}
		program, err := engine.Load(ctx, other, nil, o.Measure.Engine)
		if err != nil {
			return report.Figure{}, err
		}
		defer func() { err = errors.Join(err, program.Close()) }()
		return errorFigure(ctx, net, problem.Problem{Target: formula.BatchFunc(program.Predict), Set: set}, o.Measure, measured)
	})
}

// setOfBoth returns the set that was given, or else the one that the network remembers, or else the other's.
func (o *EvalOptions) setOfBoth(ctx context.Context, net, other *network.Network) (domain.Set, error) {
	ours, theirs := provenance.ColumnsOf(net).Inputs, provenance.ColumnsOf(other).Inputs
	if ours != nil && theirs != nil && !slices.EqualFunc(ours, theirs, strings.EqualFold) {
		return nil, refusal.Errorf("the network's inputs are %s, and those of %s are %s; a distance needs the same inputs in the same order",
			strings.Join(ours, ","), o.Problem.Target, strings.Join(theirs, ","))
	}
	given, path := o.Problem, o.Network
	given.Target = "0"
	if provenance.SpecOf(net).On == "" && provenance.ExtentOf(net) == nil && other.Inputs == net.Inputs {
		net, path = other, o.Problem.Target
	}
	t, err := resolveTupleFor(ctx, net, path, given, o.Reset)
	if err != nil {
		return nil, err
	}
	return t.Set, cmp.Or(o.checkInputs(*t.Spec, o.Network), o.checkInputs(*t.Spec, o.Problem.Target))
}

func (o *EvalOptions) againstTable(ctx context.Context, whole *network.Network) (*Result, error) {
	net, err := o.picked(whole)
	if err != nil {
		return nil, err
	}
	read := reading(ctx, o.Read, net)
	read.Dim, read.Labels = net.Inputs+net.Outputs(), net.Outputs()
	if o.Output != nil && len(read.LabelNames) == whole.Outputs() {
		read.LabelNames = read.LabelNames[*o.Output-1 : *o.Output]
	}
	table, err := domain.ReadTable(o.Data, read)
	if err != nil {
		return nil, err
	}
	measured, err := measureTable(ctx, net, table, o.Data, o.Measure)
	if err != nil {
		return nil, err
	}
	if names := table.LabelList().Names; len(names) == len(read.LabelNames) && !slices.EqualFunc(names, read.LabelNames, strings.EqualFold) {
		measured.Notes = append(measured.Notes, fmt.Sprintf("The network was made to give %q, and is measured against %q.", strings.Join(read.LabelNames, ","), strings.Join(names, ",")))
	}
	return &Result{Model: net, Report: measured}, nil
}

// measureTable gives the error against a table that was read from a file.
func measureTable(ctx context.Context, net *network.Network, table *domain.Table, name string, o sup.Options) (*sup.Report, error) {
	measured, err := sup.MeasureTable(ctx, net, table.Points, table.LabelList(), o)
	if err != nil {
		return nil, err
	}
	measured.Set, measured.Data.WorstPlace = name, table.Place(measured.Data.WorstRow-1)
	for _, output := range measured.Outputs {
		output.Data.WorstPlace = table.Place(output.Data.WorstRow - 1)
	}
	return measured, nil
}

func (o *EvalOptions) constructed(ctx context.Context) (*network.Network, problem.Problem, error) {
	p, err := resolve(ctx, o.Problem)
	if err == nil {
		err = o.checkInputs(*p.Spec, "")
	}
	if err != nil {
		return nil, p, err
	}
	o.Recipe.P, o.Recipe.Seed = cmp.Or(o.Recipe.P, o.Measure.P), cmp.Or(o.Recipe.Seed, o.Measure.Seed)
	built, err := o.Recipe.Build(ctx, p)
	if err != nil {
		return nil, p, err
	}
	return built.Network, p, nil
}

func (o *EvalOptions) inParts(ctx context.Context, net *network.Network, p problem.Problem) (*Result, error) {
	pinned, err := tasks.Pin(p)
	if err != nil {
		return nil, err
	}
	m := o.Measure
	e := &split.Eval{
		Problem: pinned, File: o.Network, Recipe: o.Recipe, Weights: net.Hash(), Parts: o.Parts,
		Precision: m.Engine.Precision, Samples: m.Samples, Seed: m.Seed, P: m.P, Prove: m.Prove, ProofTime: m.ProofTime,
	}
	if o.Output != nil {
		e.Output = *o.Output
	}
	found, err := o.run(ctx, e)
	if found == nil {
		return nil, err
	}
	return &Result{Model: net, Report: found.Result.(report.EvalResult).Report, Missing: found.Missing}, err
}
