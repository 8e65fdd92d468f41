package evalgpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/report"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/atomicfile"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network/netfile"
)

// TrainOptions are the choices of [Train]. Set Problem or Data, and one of Hidden, Like and From.
type TrainOptions struct {
	// Problem and Reset are as in [EvalOptions]. Like or From may remember the problem.
	Problem problem.Spec
	Reset   []string
	// Data is the file of a table to train on. Problem is then only what the network is measured against, if anything.
	// Its default set is the box around the table's points.
	Data string
	// Read.Labels is by default the number of outputs of Like, From or the target, or else 1.
	Read domain.ReadOptions
	// Like is the file of a network whose shape is taken, and From of one whose weights are taken too.
	Like, From string
	train.Options
	// Engine is for training, and Measure for the network that comes of it.
	Engine  engine.Options
	Measure sup.Options

	// Out is the network's file, and Plot that of its learning curve and its error.
	Out  string
	Plot report.Plot
	// Checkpoint and CheckpointEvery are as in [train.Job]. The default is Out with .checkpoint added.
	// The file is removed once the network is saved.
	Checkpoint      string
	CheckpointEvery time.Duration
}

// Train trains a network by gradient descent, saves it, and measures its error. After a cancellation
// the same call resumes. A run that diverges gives both a result and an error.
func Train(ctx context.Context, o TrainOptions) (*Result, error) {
	job, err := o.job(ctx)
	if err != nil {
		return nil, err
	}
	trained, err := trainAndSave(ctx, job, o.Out)
	if err != nil {
		return nil, err
	}
	r := &Result{Model: trained.Network, Training: trained}
	if r.Model != nil {
		if err := o.measure(ctx, job, r); err != nil {
			return nil, err
		}
	}
	err = saveFigure(o.Plot, func() (figure report.Figure, err error) {
		if r.Report != nil && r.Run != nil {
			figure, err = errorFigure(ctx, r.Model, job.Tuple.Output(r.Worst()), o.Measure, r.Report)
		}
		figure.Panels = append(report.LearningFigure(trained).Panels, figure.Panels...)
		return figure, err
	})
	if err == nil && trained.Outcome == train.Diverged {
		err = fmt.Errorf("training diverged at step %d, and nothing was saved; try a `Rate` below %s", trained.Step, numeral.Short(trained.Options.Rate))
	}
	return r, err
}

// measure gives the errors on the rows that were held out, and against the target.
func (o TrainOptions) measure(ctx context.Context, job train.Job, r *Result) (err error) {
	if rows := r.Training.HeldOut; rows != nil {
		if r.HeldOut, err = measureTable(ctx, r.Model, job.Table.Pick(rows), o.Data, o.Measure); err != nil {
			return err
		}
		r.HeldOut.Data.WorstRow = rows[r.HeldOut.Data.WorstRow-1] + 1
		for _, output := range r.HeldOut.Outputs {
			output.Data.WorstRow = rows[output.Data.WorstRow-1] + 1
		}
	}
	if job.Tuple.Targets == nil {
		r.Report = &sup.Report{Target: "the labels", Set: o.Data, Network: r.Model.Size(), Notes: []string{}}
		return nil
	}
	r.Report, err = sup.MeasureTuple(ctx, r.Model, job.Tuple, o.Measure)
	return err
}

// job reads the inputs and checks the outputs.
func (o TrainOptions) job(ctx context.Context) (job train.Job, err error) {
	job = train.Job{Options: o.Options, Engine: o.Engine, Checkpoint: o.Checkpoint, CheckpointEvery: o.CheckpointEvery}
	if o.Out != "" && o.Checkpoint == "" {
		job.Checkpoint = o.Out + ".checkpoint"
	}
	if o.Like != "" {
		job.Like, err = netfile.Load(o.Like)
	}
	if o.From != "" && err == nil {
		job.From, err = netfile.Load(o.From)
	}
	model := cmp.Or(o.Like, o.From)
	switch {
	case err != nil:
	case o.Data != "":
		job.Table, job.Tuple, err = o.readTable(ctx, job)
	case o.Read.Labels != 0:
		err = refusal.Errorf("`Labels` is for a table; name one with `Data`, or give a tuple of formulas as the target")
	case model != "":
		job.Tuple, err = resolveTupleFor(ctx, cmp.Or(job.Like, job.From), model, o.Problem, o.Reset)
	default:
		job.Tuple, err = resolveTuple(ctx, o.Problem)
	}
	if err != nil {
		return job, err
	}
	inputs := []file{input("its data", o.Data), input("the network that it starts from", model)}
	if job.Tuple.Spec != nil {
		inputs = append(inputs, pointFile(*job.Tuple.Spec))
	}
	err = checkFiles(inputs, networkOutput(o.Out), file{"the checkpoint", job.Checkpoint, atomicfile.Check}, figureOutput(o.Plot))
	return job, errors.Join(err, o.Measure.Validate())
}

// readTable also returns a problem, if a target is named, to measure the network against.
func (o TrainOptions) readTable(ctx context.Context, job train.Job) (table *domain.Table, p problem.Tuple, err error) {
	if model := cmp.Or(job.From, job.Like); model != nil && o.Read.Labels == 0 {
		o.Read.Labels = model.Outputs()
	} else if targets, err := formula.ParseOutputs(o.Problem.Target); err == nil && o.Read.Labels == 0 {
		o.Read.Labels = len(targets)
	}
	if table, err = domain.ReadTable(o.Data, reading(ctx, o.Read, job.From)); err != nil {
		return nil, p, err
	}
	if spec := o.Problem; namesTarget(spec) {
		if spec.On == "" && spec.Embed == 0 {
			cloud, err := domain.NewCloud(o.Data, table.Points)
			if err != nil {
				return nil, p, err
			}
			spec.On = cloud.Bounds().String()
		}
		p, err = resolveTuple(ctx, spec.WithSet(table.Points.Dims))
	} else if spec.On != "" || spec.Where != "" || spec.Embed != 0 || spec.Thicken != 0 {
		err = refusal.Errorf("with `Data`, a set is only where `Target` is measured; name a target, or leave the set out")
	}
	return table, p, err
}

// trainAndSave keeps the checkpoint until the network is safe.
func trainAndSave(ctx context.Context, job train.Job, out string) (*train.Result, error) {
	result, err := train.Run(ctx, job)
	if err != nil {
		if _, missing := os.Stat(job.Checkpoint); missing == nil && ctx.Err() != nil {
			progress.Notify(ctx, "The same command resumes from "+job.Checkpoint+".")
		}
		return nil, err
	}
	if result.Network != nil {
		err = saveNetwork(out, result.Network)
	}
	if err == nil && job.Checkpoint != "" {
		err = atomicfile.Remove(job.Checkpoint)
	}
	return result, err
}
