package evalgpu

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/internal/atomicfile"
	"github.com/evalgpu/evalgpu/internal/plot"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/table"
	"github.com/evalgpu/evalgpu/network"
	"github.com/evalgpu/evalgpu/network/netfile"
)

// A file is one that a call reads or writes. Its path is "" if there is none.
type file struct {
	role, path string
	// check, if not nil, reports whether an output could be written.
	check func(path string) error
}

func input(role, path string) file { return file{role: role, path: path} }

// pointFile is the input of a set, if it has one.
func pointFile(spec problem.Spec) file {
	if slices.Contains(domain.Names(), strings.ToLower(strings.TrimSpace(spec.On))) {
		return file{} // a name wins over a file
	}
	return input("the set's points", spec.On)
}

func networkOutput(path string) file  { return file{"the network", path, netfile.Check} }
func figureOutput(o plot.Output) file { return file{"the figure", o.File, plot.Check} }

// checkFiles comes before a call's work. It refuses an output that is one of
// the inputs or another output, by whatever path or link, or that cannot be written.
func checkFiles(inputs []file, outputs ...file) error {
	for i, out := range outputs {
		if out.path == "" {
			continue
		}
		for _, other := range slices.Concat(inputs, outputs[:i]) {
			if other.path != "" && overwrites(out.path, other.path) {
				return refusal.Errorf("%s would overwrite %s, %s; name another file than %s", out.role, other.role, other.path, out.path)
			}
		}
		if out.check == nil {
			continue
		}
		if err := out.check(out.path); err != nil {
			return err
		}
	}
	return nil
}

// overwrites also takes standard input, and an experiment's folder, whose files are JSON.
func overwrites(output, input string) bool {
	if input == table.Stdin {
		in, errIn := os.Stdin.Stat()
		out, errOut := os.Stat(output)
		return errIn == nil && errOut == nil && os.SameFile(in, out)
	}
	if target, err := filepath.EvalSymlinks(output); err == nil && filepath.Ext(target) == ".json" {
		if folder := filepath.Dir(target); atomicfile.Same(folder, input) || atomicfile.Same(filepath.Join(folder, ".."), input) {
			return true
		}
	}
	return atomicfile.Same(output, input)
}

func saveNetwork(path string, net *network.Network) error {
	if path == "" {
		return nil
	}
	return netfile.Save(path, net)
}

// saveFigure calls draw only if a figure was asked for.
func saveFigure(o plot.Output, draw func() (plot.Figure, error)) error {
	if o.File == "" {
		return nil
	}
	figure, err := draw()
	if err != nil {
		return err
	}
	return o.Save(figure)
}
