package train

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/provenance"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/network"
)

func TestAnyScaleTrainsAsWellAsTheUnitInterval(t *testing.T) {
	for _, c := range []struct {
		target, on string
		size       float64
	}{
		{wave, "", 1},
		{"1e6 + 1e-3*sin(2*pi*(x-1e5))", "[100000,100001]", 1e-3},
		{"1e150*sin(2*pi*x*1e100)", "[0,1e-100]", 1e150},
		{"1e-100*sin(2*pi*x/1e100)", "[0,1e100]", 1e-100},
		{"sin(2*pi*x1)", "(t1, 7, 0)", 1},
	} {
		job := small(c.target, c.on)
		r := must(Run(t.Context(), job))
		_, rms := errorOf(t, r.Network, job.Problem)
		if last := r.Curve[len(r.Curve)-1]; r.Outcome != Trained || !(rms < 0.02*c.size) || !(math.Abs(last.RMS/rms-1) < 0.2) || last.Step != 400 {
			t.Errorf("%s: %s with the error %v, and the curve ends at %v", c.target, r.Outcome, rms, last)
		}
	}
}

func TestOptimizersSchedulesAndStarts(t *testing.T) {
	for _, change := range []func(*Job){
		func(j *Job) { j.Optimizer, j.Steps = SGD, 1500 },
		func(j *Job) { j.Schedule = Linear },
		func(j *Job) { j.Schedule, j.Momentum = Constant, new(0.5) },
		func(j *Job) { j.Start = He },
		func(j *Job) { j.Start = PyTorch },
		func(j *Job) { j.Start = Active },
		func(j *Job) { j.Hidden = []int{33, 7, 50} },
		func(j *Job) { j.Engine.Precision = engine.Float64 },
	} {
		job := small(wave, "")
		change(&job)
		if _, rms := errorOf(t, must(Run(t.Context(), job)).Network, job.Problem); !(rms < 0.12) {
			t.Errorf("%+v: the error is %v", job.Options, rms)
		}
	}
}

func TestTheDefaultStartTrainsWherePyTorchsDies(t *testing.T) {
	job := small(wave, "")
	job.Hidden = slices.Repeat([]int{32}, 40)
	if _, rms := errorOf(t, must(Run(t.Context(), job)).Network, job.Problem); !(rms < 0.02) {
		t.Errorf("the default start ends with the error %v", rms)
	}
	job.Start, job.Steps = PyTorch, 50
	if r := must(Run(t.Context(), job)); r.Outcome != Dead || r.Network == nil {
		t.Errorf("PyTorch's start ends %s", r.Outcome)
	}
}

func TestAConstantTargetIsMetAndNotDead(t *testing.T) {
	job := small("0.1", "")
	r := must(Run(t.Context(), job))
	if largest, _ := errorOf(t, r.Network, job.Problem); largest != 0 || r.Outcome != Trained {
		t.Errorf("%s with the error %v", r.Outcome, largest)
	}
}

func TestDivergenceHasItsStep(t *testing.T) {
	job := small(wave, "")
	job.Optimizer, job.Schedule, job.Rate, job.Hidden = SGD, Constant, 1e3, []int{8}
	r := must(Run(t.Context(), job))
	if _, err := json.Marshal(r); r.Outcome != Diverged || r.Network != nil || r.Step < 2 || r.Step > 50 || err != nil {
		t.Fatalf("%s at step %d; as JSON: %v", r.Outcome, r.Step, err)
	}
	job.Steps = r.Step - 2
	if earlier := must(Run(t.Context(), job)); earlier.Outcome == Diverged {
		t.Errorf("it diverged at step %d, and also in %d steps", r.Step, job.Steps)
	}
}

func TestTheSeedAloneDecidesTheWeights(t *testing.T) {
	dense, sparse := small("franke", ""), small(wave, "")
	dense.Hidden, sparse.Hidden, sparse.From = []int{100, 100, 100}, nil, constructed(t, 4, 4)
	for _, job := range []Job{dense, sparse} {
		job.Steps, job.Batch, job.Rate = 12, 501, 1e-6
		want := must(Run(t.Context(), job)).Network.Hash()
		for _, device := range engine.Devices() {
			for threads := 1; threads <= 3 && device.Usable && device.ID != "cpu:go"; threads++ {
				job.Engine = (engine.Options{Device: device.ID, Threads: threads})
				if must(Run(t.Context(), job)).Network.Hash() != want {
					t.Errorf("%+v gives other weights", job.Engine)
				}
			}
		}
		job.Seed++
		if must(Run(t.Context(), job)).Network.Hash() == want {
			t.Error("another seed gives the same weights")
		}
	}
}

func TestShapes(t *testing.T) {
	model := constructed(t, 2, 2)
	size, sizes := model.Size(), map[Shape]int{}
	for _, shape := range []Shape{"", Layers, Pattern} {
		job := small(wave, "")
		job.Hidden, job.Like, job.Shape, job.Steps = nil, model, shape, 1
		net := must(Run(t.Context(), job)).Network
		for _, layer := range net.Layers {
			sizes[shape] += len(layer.Columns)
		}
		if got := net.Size(); got.Width != size.Width || got.Depth != size.Depth {
			t.Errorf("the shape %q is %+v, and its model %+v", shape, got, size)
		}
	}
	if sizes[""] != size.Width*(2+size.Width*(size.Depth-1)) || sizes[Layers] >= sizes[""] || sizes[Layers] <= size.Nonzeros || sizes[Pattern] != size.Nonzeros {
		t.Errorf("the shapes have %v weights, and their model is %+v", sizes, size)
	}
}

func TestFineTuning(t *testing.T) {
	job := small(wave, "")
	job.Hidden, job.From = nil, constructed(t, 2, 2)
	before := job.From.Hash()
	_, was := errorOf(t, job.From, job.Problem)
	r := must(Run(t.Context(), job))
	if _, is := errorOf(t, r.Network, job.Problem); r.Precision != engine.Float64 || !(is < was) || job.From.Hash() != before {
		t.Errorf("in %s at the rate %v, the error goes from %v to %v", r.Precision, r.Options.Rate, was, is)
	}
	if ok, _ := must(construct.GuaranteeOf(r.Network)).Covers(r.Network, job.Problem); ok {
		t.Error("the construction's bound is claimed for other weights")
	}
	job.Shape, job.Rate, job.Steps = Layers, 1e-40, 1
	if _, is := errorOf(t, must(Run(t.Context(), job)).Network, job.Problem); !(math.Abs(is-was) < 1e-12) {
		t.Errorf("with its layers filled out, the error goes from %v to %v", was, is)
	}

	job = small("1e3*sin(2*pi*x)", "[1000,1001]")
	job.Steps = 60
	job.From, job.Hidden, job.Steps = must(Run(t.Context(), job)).Network, nil, 1000
	r = must(Run(t.Context(), job))
	_, was = errorOf(t, job.From, job.Problem)
	if _, is := errorOf(t, r.Network, job.Problem); r.Precision != engine.Float32 || !(is < was/2) {
		t.Errorf("a trained network, in %s: the error goes from %v to %v", r.Precision, was, is)
	}
}

func TestData(t *testing.T) {
	job := small("x1+x2", "helix")
	job.Points, job.Noise = 3000, 0.25
	table := must(Sample(t.Context(), job.Problem, job.Points, job.Noise, job.Seed))
	noise := make([]float64, job.Points)
	for i := range noise {
		noise[i] = table.Labels[i] - job.Problem.Target.At(table.Points.Row(i))
	}
	if mean, deviation := stat.MeanStdDev(noise, nil); !(math.Abs(mean) < 0.02 && math.Abs(deviation-0.25) < 0.02) {
		t.Errorf("the noise has the mean %v and the deviation %v", mean, deviation)
	}
	r := must(Run(t.Context(), job))
	if _, rms := errorOf(t, r.Network, job.Problem); r.ValuesSeen != 3000 || !(math.Abs(r.Fit.RMS-0.25) < 0.02) || !(rms < 0.05) {
		t.Errorf("saw %d values, fits them to %v, and has the error %v", r.ValuesSeen, r.Fit, rms)
	}
	if provenance.SpecOf(r.Network).On != "helix" {
		t.Errorf("the network remembers %+v", provenance.SpecOf(r.Network))
	}
	if same := must(Run(t.Context(), Job{Table: table, Options: small(wave, "").Options})); same.Network.Hash() != r.Network.Hash() {
		t.Error("the sample as a table gives other weights")
	}
	if r := must(Run(t.Context(), small(wave, "cantor"))); r.ValuesSeen != 400*64 || r.Fit != nil {
		t.Errorf("fresh points: saw %d values", r.ValuesSeen)
	}
}

func TestAnEpochHasEachRowOnce(t *testing.T) {
	rows := []float64{0, 1, 2, 3, 4, 5, 6}
	e := &epochs{Table: &domain.Table{Points: &domain.List{Dims: 1, Coordinates: rows}, Labels: rows}, batch: 3}
	var seen []float64
	for step := range 7 {
		batch := make([]float64, 6)
		if err := e.fill(t.Context(), step, batch); err != nil || !slices.Equal(batch[:3], batch[3:]) {
			t.Fatal(batch, err)
		}
		seen = append(seen, batch[:3]...)
	}
	for epoch := range slices.Chunk(seen, 7) {
		if !slices.Equal(slices.Sorted(slices.Values(epoch)), rows) {
			t.Errorf("an epoch has the rows %v", epoch)
		}
	}
}

func TestRefusals(t *testing.T) {
	long := reference.Dense(1, 1, 4, 1)
	long.WordBits = 67
	from := func(net *network.Network) func(*Job) { return func(j *Job) { j.Hidden, j.From = nil, net } }
	for text, change := range map[string]func(*Job){
		"of memory":       func(j *Job) { j.Hidden = slices.Repeat([]int{40000}, 1000) },
		"smaller network": func(j *Job) { j.Batch = math.MaxInt },
		"batch or sample": func(j *Job) { j.Points = math.MaxInt },
		"2^31":            func(j *Job) { j.Hidden = []int{1e6, 1e6} },
		"no architecture": func(j *Job) { j.Hidden = nil },
		"twice":           func(j *Job) { j.Like = long },
		"neurons":         func(j *Job) { j.Hidden = []int{4, 0} },
		"learning rate":   func(j *Job) { j.Rate = math.NaN() },
		"momentum":        func(j *Job) { j.Momentum = new(1.0) },
		"noise":           func(j *Job) { j.Noise = -1 },
		"no optimizer":    func(j *Job) { j.Optimizer = "lion" },
		"exact":           func(j *Job) { j.Engine.Precision = engine.Exact },
		"none is given":   func(j *Job) { j.Shape = Pattern },
		"-Inf at x = 0":   func(j *Job) { j.Problem = posed("log(x)", "") },
		"a label":         func(j *Job) { j.Table = &domain.Table{} },
		"67 bits":         from(long),
		"2 inputs":        from(reference.Dense(1, 2, 4, 1)),
		"3 outputs":       from(reference.Dense(1, 1, 4, 3)),
	} {
		job := small(wave, "")
		change(&job)
		refused(t, text, job)
	}
}

func TestParseHidden(t *testing.T) {
	if got := must(ParseHidden("128, 64×2,3X1")); !slices.Equal(got, []int{128, 64, 64, 3}) {
		t.Error(got)
	}
	for _, text := range []string{"", "64x", "x4", "0x4", "64x0", "64x4x2", "6.5", "-3", "64x99999999999", "4,,4"} {
		if got, err := ParseHidden(text); err == nil {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}
