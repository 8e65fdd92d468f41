package evalgpu

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/provenance"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

func resolve(ctx context.Context, spec problem.Spec) (problem.Problem, error) {
	t, err := resolveTuple(ctx, spec)
	if err != nil {
		return problem.Problem{}, err
	}
	return t.Single()
}

func resolveTuple(ctx context.Context, spec problem.Spec) (problem.Tuple, error) {
	if !namesTarget(spec) {
		return problem.Tuple{}, refusal.Errorf("name a target, as in `Target: \"sin(2*pi*x)\"`")
	}
	spec.Context = ctx
	t, err := spec.ResolveTuple()
	if _, unparsed := formula.ParseOutputs(spec.Target); err != nil && unparsed != nil && !spec.NamesNetwork() {
		if info, missing := os.Stat(spec.Target); missing == nil && info.Mode().IsRegular() {
			return t, refusal.Errorf("the target %s is a file, and not a formula; `Data` takes a table, to train on or to measure a network against", spec.Target)
		}
	}
	return t, err
}

func namesTarget(spec problem.Spec) bool { return spec.Target != "" || spec.Function != nil }

// resolveTupleFor returns the problem that the network saved at path remembers. The fields of given that are
// not zero, and those that reset names, take the place of its own.
func resolveTupleFor(ctx context.Context, net *network.Network, path string, given problem.Spec, reset []string) (p problem.Tuple, err error) {
	spec := provenance.SpecOf(net)
	if extent := provenance.ExtentOf(net); extent != nil && spec.On == "" && given.Embed == 0 {
		spec.On = extent.Box().String()
	}
	if namesTarget(given) {
		spec.Target, spec.Digest = "", ""
	}
	replaced := slices.Clone(reset)
	for field, value := range reflect.ValueOf(given).Fields() {
		if !value.IsZero() {
			replaced = append(replaced, field.Name)
		}
	}
	for _, name := range replaced {
		field := reflect.ValueOf(&spec).Elem().FieldByName(name)
		if !field.CanSet() {
			return p, refusal.Errorf("a problem has no field %q to reset", name)
		}
		field.Set(reflect.ValueOf(given).FieldByName(name))
	}
	if g, _ := guarantee.Of(net); !namesTarget(spec) && g != nil && g.Kind == guarantee.Memorized {
		return p, refusal.Errorf("this network memorizes a table, so it has labels and no target; give the table with `Data`, or name a formula with `Target` and the points with `On`")
	}
	if !namesTarget(spec) {
		return p, refusal.Errorf("this network does not remember a target; name one with `Target` and its set with `On`, or give a table of labelled points with `Data`")
	}
	if !slices.Contains(replaced, "On") {
		var found bool
		if spec.On, found = locate(spec, path); !found {
			return p, refusal.Errorf("the network was made for the points of %s, which is neither here nor beside it; give that file's path with `On`", spec.On)
		}
	}
	if p, err = resolveTuple(ctx, spec.WithSet(net.Inputs)); err != nil {
		return p, err
	}
	names, wanted := domain.ColumnNames(p.Set), provenance.ColumnsOf(net).Inputs
	if names != nil && wanted != nil && !slices.Contains(replaced, "Columns") && !slices.EqualFunc(names, wanted, strings.EqualFold) {
		return p, refusal.Errorf("the network's inputs are %s, and the columns of %s are %s; give them in the network's order with `Columns`",
			strings.Join(wanted, ","), spec.On, strings.Join(names, ","))
	}
	return p, nil
}

// locate returns a remembered set. A point file that is not in the working directory may be beside the network, at path.
func locate(spec problem.Spec, path string) (on string, found bool) {
	if pointFile(spec).path == "" {
		return spec.On, true
	}
	for _, on := range []string{spec.On, filepath.Join(filepath.Dir(path), spec.On)} {
		if _, err := os.Stat(on); err == nil || errors.Is(err, fs.ErrPermission) {
			return on, true
		}
	}
	return spec.On, strings.IndexAny(strings.TrimSpace(spec.On), "[(") == 0 // a box or a tuple
}

// reading completes the options for a point file whose columns are the inputs of net, which may be nil.
func reading(ctx context.Context, o domain.ReadOptions, net *network.Network) domain.ReadOptions {
	o.Context = ctx
	if net != nil {
		columns := provenance.ColumnsOf(net)
		o.Names, o.LabelNames = columns.Inputs, columns.LabelNames()
	}
	return o
}

// readInputs reads points for a network to run on.
func readInputs(ctx context.Context, path string, o domain.ReadOptions, net *network.Network) (*domain.List, error) {
	o.Dim = net.Inputs
	return domain.ReadPoints(path, reading(ctx, o, net))
}
