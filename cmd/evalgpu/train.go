package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/internal/numeral"
)

func trainCommand() *cobra.Command {
	cmd := newCommand("train", "Train a network by gradient descent, and measure its error",
		`  evalgpu train --target 'sin(2*pi*x)' --hidden 64x4 -o wave.safetensors
  evalgpu train --target '(x2, -sin(x1))' --hidden 64x4 --optimizer auto
  evalgpu train --like franke.safetensors -o trained.safetensors
  evalgpu train --target franke --hidden 64x4 --points 2000 --noise 0.05
  evalgpu train --data table.csv --hold-out 0.2 --hidden 128,64,32 -o fit.safetensors`, takes())
	var o evalgpu.TrainOptions
	problemFlags, flags := addProblemFlags(cmd), cmd.Flags()
	flags.StringVar(&o.Data, "data", "", "train on this `table`, whose label is its last column, or one named as a label")
	flags.Var(value[int]{&problemFlags.read.Labels, "count", parseLabels}, "labels", "the number of that table's last columns that are labels, one for each output (default 1, or as the network or the target has)")
	flags.Float64Var(&o.HoldOut, "hold-out", 0, "keep this share of that table's rows from training, such as 0.2, and report the error on them")
	flags.Var(count(&o.Points), "points", "train on a fixed sample of this size (default fresh points at each step)")
	flags.Float64Var(&o.Noise, "noise", 0, "standard deviation of Gaussian noise on the target's values")
	hidden := flags.String("hidden", "", "the hidden layers: width x depth, as in 64x4, or the widths, as in 128,64,32")
	flags.StringVar(&o.Like, "like", "", "take the shape of this `network`, and its problem")
	flags.StringVar(&o.From, "from", "", "take the shape and the weights of this `network`, and its problem")
	flags.StringVar((*string)(&o.Shape), "shape", "", "how much of that shape: dense (its width x depth; default for --like), layers, or pattern (default for --from)")
	addTrainFlags(flags, &o.Options)
	flags.StringVarP(&o.Out, "out", "o", "", "the network's `file`")
	flags.StringVar(&o.Checkpoint, "checkpoint", "", "the `file` that the same command resumes from (default the network's, with .checkpoint added)")
	flags.DurationVar(&o.CheckpointEvery, "checkpoint-every", 30*time.Second, "time between checkpoints")
	addMeasureFlags(flags, &o.Measure)
	addProofFlags(flags, &o.Measure)
	addLowerBoundsFlag(cmd)
	flags.Lookup("precision").Usage = "of training: auto (float32, or what --from needs), float32 or float64"
	cmd.MarkFlagsOneRequired("hidden", "like", "from")
	cmd.MarkFlagsMutuallyExclusive("hidden", "like", "from")
	addPlotFlag(cmd, &o.Plot)
	out := addOutputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if o.Like == "" && o.From == "" {
			if o.Hidden, err = train.ParseHidden(*hidden); err != nil {
				return err
			}
		}
		o.Problem, o.Reset, o.Read = problemFlags.given(), problemFlags.changed(), problemFlags.read
		if o.Data != "" { // the flags for reading are the table's
			o.Problem = problemFlags.spec
		}
		o.Seed, o.Engine = o.Measure.Seed, o.Measure.Engine
		o.Measure.Engine.Precision = engine.Auto
		result, err := evalgpu.Train(cmd.Context(), o)
		if result == nil {
			return err
		}
		return errors.Join(out.print(result, func(page *page) {
			page.heldOut(result.HeldOut)
			page.training(result.Training, result.Report, o.Out)
		}), err)
	}
	return cmd
}

func parseLabels(text string) (int, error) {
	labels, err := parseCount[int](text)
	if err != nil {
		return 0, errors.New("it takes the number of labels, such as 2; to pick them by name, list the inputs and then the labels with --columns")
	}
	return labels, nil
}

// addTrainFlags adds those of the optimizer and its start.
func addTrainFlags(flags *pflag.FlagSet, o *train.Options) {
	steps, batch := train.Options{}.StepsAndBatch()
	flags.Var(count(&o.Steps), "steps", fmt.Sprintf("steps of the optimizer (default %d, fewer for gauss-newton); auto does 7 times the work of so many of adam", steps))
	flags.Var(count(&o.Batch), "batch", fmt.Sprintf("points in a step (default %d)", batch))
	flags.StringVar((*string)(&o.Start), "start", "", "the first weights: mirrored (default), active (default for a pattern), quantile, he or pytorch")
	flags.StringVar((*string)(&o.Optimizer), "optimizer", "", "adam (default), sgd, soap, gauss-newton, or auto: the strongest recipe for the sup error")
	flags.Var(positive(&o.Rate), "rate", "the highest learning rate (default by the network's size, or by trials when fine-tuning)")
	o.Momentum = flags.Float64("momentum", train.DefaultMomentum, "of sgd and gauss-newton, or the first beta of adam and soap")
	flags.StringVar((*string)(&o.Schedule), "schedule", "", "of the rate: cosine (default), linear or constant")
}

func (p *page) heldOut(r *sup.Report) {
	if r == nil {
		return
	}
	p.row("Held out", numeral.Plural(r.Data.Rows, "row")+" of "+r.Set+", which this run did not train on")
	if r.Outputs != nil {
		p.gap()
	}
	p.outputs(r.Outputs)
	p.tableErrors(r)
	p.gap()
}

func (p *page) training(r *train.Result, measured *sup.Report, path string) {
	o := r.Options
	steps := fmt.Sprintf("%s after %s", r.Outcome, numeral.Plural(r.Step, "step"))
	if o.Optimizer == train.Auto {
		p.row("Training", fmt.Sprintf("%s, with auto in %.3g s", steps, r.Seconds))
		for _, phase := range r.Phases {
			p.row("", describePhase(phase))
		}
	} else {
		p.row("Training", fmt.Sprintf("%s of %s, with %s at a rate of %s", steps, numeral.Plural(o.Batch, "point"), o.Optimizer, numeral.Short(o.Rate)))
		p.row("", fmt.Sprintf("%.3g s in %s on %s", r.Seconds, r.Precision, r.Device))
	}
	if r.Resumed > 0 {
		p.row("", "resumed after step "+numeral.Whole(r.Resumed))
	}
	p.row("Data", numeral.Plural(r.ValuesSeen, "value")+" of the target")
	if r.Fit != nil {
		p.row("Fit", fmt.Sprintf("%s in root mean square and %s at most, on the data itself", numeral.Short(r.Fit.RMS), numeral.Short(r.Fit.Max)))
	}
	if measured != nil {
		p.gap()
		if measured.Run != nil {
			p.report(measured)
		} else {
			p.sizes(measured)
			p.lowerBounds(measured.LowerBounds)
		}
	}
	for _, note := range r.Notes {
		p.paragraph("%s", note)
	}
	if r.Outcome == train.Dead {
		p.paragraph("The network ended constant. Try a lower --rate, wider layers, or another --start or --seed.")
	}
	if path != "" && r.Network != nil {
		p.paragraph("Saved to %s.", path)
	}
}

func describePhase(p train.Phase) string {
	loss := fmt.Sprintf("L%d", p.Exponent)
	if p.Adaptive {
		loss += ", adaptive points"
	}
	if p.Trial {
		loss += fmt.Sprintf(", a trial with the relative error %.3g", p.Validation)
	}
	return fmt.Sprintf("%s of %s (%s, %s) in %s on %s", numeral.Plural(p.Steps, "step"), p.Optimizer, numeral.Plural(p.Batch, "point"), loss, p.Precision, p.Device)
}
