package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/internal/bridge"
	"github.com/evalgpu/evalgpu/internal/plot"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/table"
	"github.com/evalgpu/evalgpu/network/netfile"
)

// pythonArg, as the only argument, makes the command take one request from the Python package.
const pythonArg = "__python"

// A pythonCall runs Args, or else serves the network in Model, or else describes the commands.
type pythonCall struct {
	Args []string
	// Function names the callable that is the target, if one is.
	Function string
	Model    string
	// Folder is where Args leave the network and the figure that they make.
	Folder string
	// Labels counts the last columns of their table that were given as labels, if Python joined it from a pair.
	Labels   int
	Progress bool

	link   *bridge.Link
	reply  bridge.Message
	arrays [][]float64
}

type pythonKey struct{}

// pythonCallOf returns nil for a run from a command line.
func pythonCallOf(ctx context.Context) *pythonCall {
	call, _ := ctx.Value(pythonKey{}).(*pythonCall)
	return call
}

func servePython(ctx context.Context, in io.Reader, out io.Writer) error {
	call, root := &pythonCall{link: bridge.NewLink(in, out)}, rootCommand()
	if err := call.link.Receive(call); err != nil {
		return err
	}
	ctx = progress.WithSpelling(ctx, speller{root, call.Args}.respellForPython)
	switch {
	case len(call.Args) > 0:
		return call.run(ctx, root)
	case call.Model != "":
		return call.link.ServeModel(ctx, call.Model)
	}
	return call.link.Send(bridge.Message{"commands": describe(ctx, root), "version": root.Version})
}

func (c *pythonCall) run(ctx context.Context, root *cobra.Command) error {
	ctx, cancel := context.WithCancel(context.WithValue(table.WithLabelsLast(ctx, c.Labels), pythonKey{}, c))
	defer cancel()
	c.link.OnEnd(cancel) // which is how Python interrupts, on any system
	closeBars := func() {}
	if c.Progress {
		ctx, closeBars = showBars(ctx, c.link)
	}
	for _, cmd := range root.Commands() { // Python gets the network without -o
		_ = cmd.Flags().SetAnnotation("out", cobra.BashCompOneRequiredFlag, []string{"false"})
	}
	var text bytes.Buffer
	c.reply = bridge.Message{}
	_, err := invoke(ctx, root, c.Args, &text, c.link)
	closeBars()
	if ctx.Err() != nil {
		return c.link.Send(bridge.Failure(ctx, ctx.Err()))
	}
	if _, isVerdict := errors.AsType[exitStatus](err); err != nil && !isVerdict {
		maps.Copy(c.reply, bridge.Failure(ctx, err))
	}
	c.reply["text"] = arrayFile.ReplaceAllString(text.String(), arrayName)
	return c.link.Send(c.reply, c.arrays...)
}

// keep takes a command's result for the reply.
func (c *pythonCall) keep(cmd *cobra.Command, result any) error {
	text, err := marshal(cmd.Context(), result)
	if err != nil {
		return err
	}
	c.reply["json"] = json.RawMessage(arrayFile.ReplaceAll(text, []byte(arrayName)))
	switch r := result.(type) {
	case *evalgpu.Prediction:
		c.arrays, c.reply["columns"] = [][]float64{r.Outputs.Coordinates}, r.Outputs.Dims
	case *evalgpu.Result:
		wasGiven := cmd.Name() == "eval" && cmd.Flags().NArg() > 0
		if r.Model != nil && !wasGiven {
			err = netfile.Save(filepath.Join(c.Folder, "network.safetensors"), r.Model)
			c.reply["model"] = err == nil
		}
	}
	return err
}

// keepFigureForPython also saves a figure in the other formats, since it cannot be drawn again once the command has ended.
func keepFigureForPython(cmd *cobra.Command, o *plot.Output) {
	plot.BeforeSave(o, func(f *plot.Figure) (err error) {
		call := pythonCallOf(cmd.Context())
		if call == nil {
			return nil
		}
		f.Title = arrayFile.ReplaceAllString(f.Title, arrayName)
		for _, extension := range plot.Extensions {
			if !strings.EqualFold(extension, filepath.Ext(o.File)) {
				err = errors.Join(err, f.Save(filepath.Join(call.Folder, "figure"+extension)))
			}
		}
		return err
	})
}

// shellOnly matches the parts of a flag's help that hold only for a command line.
var shellOnly = regexp.MustCompile(`; (the exit status|arguments after --)[^;]*| \(default CSV on standard output\)`)

// A description is what Python makes a function or a keyword from.
type description struct {
	Name string `json:"name"`
	Help string `json:"help"`
	// Takes is a command's arguments, or what the help calls a flag's value.
	Takes string `json:"takes"`
	// Flags are by keyword.
	Flags   map[string]description `json:"flags,omitzero"`
	Repeats bool                   `json:"repeats"`
	Order   int                    `json:"order"`
}

func describe(ctx context.Context, root *cobra.Command) (all []description) {
	for _, cmd := range root.Commands() {
		takes, _, _ := strings.Cut(strings.TrimPrefix(cmd.Use, cmd.Name()), " -")
		d := description{Name: cmd.Name(), Help: cmd.Short, Takes: strings.TrimSpace(takes), Flags: map[string]description{}}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			takes, help := pflag.UnquoteUsage(flag)
			help = shellOnly.ReplaceAllString(help, "")
			d.Flags[keyword(flag.Name)] = description{Name: flag.Name, Help: progress.Respell(ctx, help), Takes: takes, Repeats: repeats(flag), Order: len(d.Flags)}
		})
		delete(d.Flags, "json")
		all = append(all, d)
	}
	return all
}
