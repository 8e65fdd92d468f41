package train

import (
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/formula"
)

func begun(t *testing.T, job Job) descent {
	t.Helper()
	s := must(open(t.Context(), job))
	return must(optimizers[job.Optimizer].load(t.Context(), s, s.phases[0]))
}

func steady(rate float64) func(int) float64 { return func(int) float64 { return rate } }

func tuple(target, on string) problem.Tuple {
	return must(problem.Spec{Target: target, On: on}.ResolveTuple())
}

// To first order, an undamped step of length h takes that share off the error in each row, whatever the momentum.
func TestAGaussNewtonStepSolvesItsLinearSystem(t *testing.T) {
	const h = 1e-7
	job := Job{Tuple: tuple("(sin(x1*x2), x3^2)", ""), Options: Options{Hidden: []int{60, 33}, Batch: 45, Start: He, Optimizer: GaussNewton}}
	d := begun(t, job).(*gaussNewtonDescent)
	must(d.take(t.Context(), 0, 3, steady(0.1)))
	*d.damping = 1e-13
	must(d.take(t.Context(), 3, 1, steady(h)))
	before := slices.Clone(d.rows.errors)
	d.evaluate(d.rows)
	for i, output := range d.outputs {
		at := output*job.Batch + i
		if fall := (before[at] - d.rows.errors[at]) / h; !(math.Abs(fall-before[at]) < 1e-3) {
			t.Errorf("row %d has the error %v, which falls at the rate %v", i, before[at], fall)
		}
	}
}

func TestWhiteningInvertsTheGramMatrixOfNarrowAndWideLayers(t *testing.T) {
	const ridge = 1e-3
	job := small("franke", "")
	job.Hidden, job.Optimizer = []int{job.Batch + 9, 20}, GaussNewton
	d := begun(t, job).(*gaussNewtonDescent)
	must(d.take(t.Context(), 0, 1, steady(0.1)))
	for i, l := range d.layers {
		l.whiten(ridge)
		n, columns := l.inputs.Rows, l.inputs.Columns
		a, whitened := mat.NewDense(n, columns, l.inputs.Append(nil)), mat.NewDense(columns, n, l.whitened.Append(nil))
		var gram, product mat.Dense
		gram.Mul(a.T(), a)
		gram.Scale(1/gram.Trace(), &gram)
		gram.Add(&gram, mat.NewDiagDense(columns, slices.Repeat([]float64{ridge}, columns)))
		product.Mul(&gram, whitened)
		if !mat.EqualApprox(&product, a.T(), 1e-9) {
			t.Errorf("layer %d is not whitened", i+1)
		}
	}
}

func TestASingularSystemRaisesTheDamping(t *testing.T) {
	job := Job{Table: &domain.Table{Points: &domain.List{Dims: 1, Coordinates: slices.Repeat([]float64{0, 1}, 40)}, Labels: slices.Repeat([]float64{0, 1}, 40)}}
	job.Hidden, job.Optimizer = []int{4}, GaussNewton
	d := begun(t, job).(*gaussNewtonDescent)
	before := d.Weights()
	*d.damping = 0
	must(d.take(t.Context(), 0, 1, steady(0.6)))
	if !slices.Equal(d.Weights(), before) || !(*d.damping > 0) {
		t.Errorf("the weights moved, or the damping is still %v", *d.damping)
	}
	if losses := must(d.take(t.Context(), 1, 100, steady(0.6))); !(losses[99] < 1e-12) {
		t.Errorf("the run goes on to the loss %v", losses[99])
	}
}

func TestSOAPsBasisFindsTheEigenvectors(t *testing.T) {
	job := small("franke", "")
	job.Hidden, job.Optimizer, job.Start, job.Engine.Precision = []int{5, 6}, SOAP, He, engine.Float64
	d := begun(t, job).(*soapDescent[float64])
	must(d.take(t.Context(), 0, 150, steady(0.01)))
	b := d.layers[1].left
	asMat := func() (vectors, covariance *mat.Dense) {
		return mat.NewDense(6, 6, b.vectors.Append(nil)), mat.NewDense(6, 6, b.covariance.Append(nil))
	}
	var whole, turned mat.Dense
	vectors, covariance := asMat()
	whole.Product(vectors, covariance, vectors.T())
	for range 200 {
		b.iterate()
		b.covariance.Scale(1 / covarianceDecay)
	}
	var eigen mat.EigenSym
	eigen.Factorize(mat.NewSymDense(6, whole.RawMatrix().Data), false)
	values := eigen.Values(nil)
	slices.Reverse(values)
	vectors, _ = asMat()
	turned.Product(vectors.T(), &whole, vectors)
	turned.Sub(&turned, mat.NewDiagDense(6, values))
	if gap := mat.Norm(&turned, 2); !(gap < 1e-7*values[0]) || !(values[2] > 0) {
		t.Errorf("in the basis the covariance is %v away from its eigenvalues %v", gap, values)
	}
}

func TestTheStrongerOptimizersBeatAdam(t *testing.T) {
	for _, on := range []problem.Spec{{}, {On: "cantor"}, {On: "[0,1]", Where: "abs(x-0.5) >= 0.1"}} {
		on.Target = wave
		job := small(wave, "")
		job.Problem = must(on.Resolve())
		adam, _ := errorOf(t, must(Run(t.Context(), job)).Network, job.Problem)
		for optimizer, gain := range map[Optimizer]float64{SOAP: 1.2, GaussNewton: 2, Auto: 4} {
			job.Optimizer = optimizer
			if largest, _ := errorOf(t, must(Run(t.Context(), job)).Network, job.Problem); !(gain*largest < adam) {
				t.Errorf("on %v, %s has the error %v, and Adam %v", job.Problem.Set, optimizer, largest, adam)
			}
		}
	}
}

func TestAWideLayerTrainsWithoutABasis(t *testing.T) {
	job := small(wave, "")
	job.Hidden, job.Optimizer, job.Steps = []int{widestBasis + 1, 4}, SOAP, 300
	if _, rms := errorOf(t, must(Run(t.Context(), job)).Network, job.Problem); !(rms < 0.02) {
		t.Errorf("the error is %v", rms)
	}
}

func TestNeitherThreadsNorDevicesChangeAuto(t *testing.T) {
	job := small("franke", "")
	job.Hidden, job.Optimizer, job.Steps, job.Batch = []int{190, 190, 190}, Auto, 8, 501
	want := ""
	for _, device := range engine.Devices() {
		for threads := 1; threads <= 2 && device.Usable && device.ID != "cpu:go"; threads++ {
			job.Engine = engine.Options{Device: device.ID, Threads: threads}
			r := must(Run(t.Context(), job))
			if want == "" {
				want = r.Network.Hash()
			}
			if r.Network.Hash() != want || len(r.Phases) != 2 || r.Phases[1].Device[:3] != "cpu" || (len(r.Notes) == 1) != (device.ID[:4] == "cuda") {
				t.Errorf("%+v gives other weights, or the phases %v and the notes %q", job.Engine, r.Phases, r.Notes)
			}
		}
	}
}

func TestAutoAsksOnlyForValuesOnTheSetAndCountsThem(t *testing.T) {
	disc := must(problem.Spec{Target: "0", On: "[-1,1]^2", Where: "x^2+y^2 <= 1"}.Resolve()).Set
	for _, set := range []domain.Set{domain.Cube(3, -1, 1), disc} {
		var calls, edge, outside atomic.Int64
		count := func(x []float64) float64 {
			calls.Add(1)
			norm := floats.Norm(x, math.Inf(1))
			if len(x) == 2 {
				norm = floats.Norm(x, 2)
			}
			if norm > 1 {
				outside.Add(1)
			} else if norm > 1-1e-9 {
				edge.Add(1)
			}
			return x[0] * x[1]
		}
		job := small(wave, "")
		job.Problem, job.Optimizer, job.Steps = problem.Problem{Target: formula.Func(count), Set: set}, Auto, 50
		if err := job.Problem.CheckFinite(t.Context()); err != nil {
			t.Fatal(err)
		}
		checks := calls.Swap(0) // which teach the network nothing
		edges := edge.Swap(0)
		r := must(Run(t.Context(), job))
		if r.ValuesSeen != calls.Load()-checks || outside.Load() > 0 || edge.Load()-edges < r.ValuesSeen/20 {
			t.Errorf("on %v it reports %d values of %d, with %d on the boundary and %d outside", set, r.ValuesSeen, calls.Load()-checks, edge.Load()-edges, outside.Load())
		}
	}
}

func TestAutoDoesNotFitTheNoise(t *testing.T) {
	job := small(wave, "")
	job.Points, job.Noise, job.Steps = 150, 0.3, 5000
	_, adam := errorOf(t, must(Run(t.Context(), job)).Network, job.Problem)
	job.Optimizer = Auto
	r := must(Run(t.Context(), job))
	if _, rms := errorOf(t, r.Network, job.Problem); !(rms < 0.4*job.Noise && rms < adam && r.Fit.RMS > 0.8*job.Noise) || r.ValuesSeen != 150 {
		t.Errorf("from %d values the error is %v, where Adam's is %v, and the fit %v", r.ValuesSeen, rms, adam, r.Fit.RMS)
	}
	job.Points, job.Steps = 0, 10
	for _, p := range append(must(Run(t.Context(), job)).Phases, r.Phases...) {
		if p.Exponent != 2 || p.Adaptive {
			t.Errorf("noisy data has the phase %+v", p)
		}
	}
}

func TestAutoPassesOverWhatIsRefused(t *testing.T) {
	large, sparse := small(wave, ""), small(wave, "")
	large.Hidden, large.Batch, large.Optimizer = []int{4}, 1_000_000, GaussNewton
	sparse.Hidden, sparse.From, sparse.Optimizer = nil, constructed(t, 2, 2), SOAP
	refused(t, "or another optimizer", large)
	refused(t, "fully connected", sparse)
	large.Optimizer, sparse.Optimizer = Auto, Auto
	if err := large.Validate(); err != nil {
		t.Error(err)
	}
	if phases := must(sparse.resolved()).phases(); len(phases) != 1 || phases[0].Optimizer != Adam {
		t.Errorf("the phases are %+v, and not adam alone", phases)
	}
}

// SOAP takes about twice Adam's memory, so on any machine some width has room for Adam alone.
func TestAutoPassesOverWhatWouldNotFitInMemory(t *testing.T) {
	job := small(wave, "")
	job.Optimizer = SOAP
	for width := 512; job.Validate() == nil; width += width / 16 {
		job.Hidden = slices.Repeat([]int{width}, 16)
	}
	refused(t, "of memory", job)
	job.Optimizer = Auto
	if phases := must(job.resolved()).phases(); len(phases) != 1 || phases[0].Optimizer != Adam {
		t.Errorf("the phases are %+v, and not adam alone", phases)
	}
}

func TestAutoOnTheSmallestJobs(t *testing.T) {
	for _, change := range []func(*Job){
		func(j *Job) { j.Problem = posed("0.1", "") },
		func(j *Job) { j.Problem = posed("x", "[2,2]") },
		func(j *Job) { j.Batch = 1 },
		func(j *Job) { j.Points = 1 },
		func(j *Job) { j.Points = validationEvery },
		func(j *Job) { j.Hidden, j.Steps = []int{1}, 1 },
	} {
		job := small("x", "")
		job.Optimizer, job.Steps = Auto, 20
		change(&job)
		if r := must(Run(t.Context(), job)); r.Outcome != Trained {
			t.Errorf("%+v: %s", job.Options, r.Outcome)
		}
	}
}

func TestSeveralOutputsInAnyUnits(t *testing.T) {
	targets := tuple("(1e6*x2 + 1e9, -1e-6*sin(3*x1))", "")
	for _, change := range []func(*Job){
		func(*Job) {},
		func(j *Job) { j.Optimizer = Auto },
		func(j *Job) { j.Optimizer, j.Points = Auto, 500 },
	} {
		job := small(wave, "")
		job.Tuple = targets
		change(&job)
		net := must(Run(t.Context(), job)).Network
		job.Hidden, job.From, job.Rate, job.Steps, job.Optimizer = nil, net, 1e-9, 1, Adam
		net = must(Run(t.Context(), job)).Network
		for k, size := range []float64{1e6, 1e-6} {
			if _, rms := errorOf(t, must(net.Output(k+1)), targets.Output(k)); !(rms < 0.02*size) {
				t.Errorf("%+v: output %d has the error %v", job.Options, k+1, rms)
			}
		}
	}
}

func TestHeldOutRowsDoNotReachTheWeights(t *testing.T) {
	job := small(wave, "")
	job.Table, job.HoldOut, job.Optimizer, job.Steps = must(Sample(t.Context(), job.Problem, 100, 0, 1)), 0.25, Auto, 20
	r := must(Run(t.Context(), job))
	for _, row := range r.HeldOut {
		job.Table.Labels[row], job.Table.Points.Row(row)[0] = 1e9, -1e9
	}
	if again := must(Run(t.Context(), job)); len(r.HeldOut) != 25 || r.ValuesSeen != 75 || again.Network.Hash() != r.Network.Hash() {
		t.Errorf("%d rows are held out and %d seen, or they changed the weights", len(r.HeldOut), r.ValuesSeen)
	}
	for text, share := range map[string]float64{"keeps 0 of 100": 0.001, "keeps 100 of 100": 0.999, "below 1": 20} {
		job.HoldOut = share
		refused(t, text, job)
	}
	job.Table, job.HoldOut = nil, 0.2
	refused(t, "give a table", job)
}

func TestAutoSpendsALargeBatchOnMoreSteps(t *testing.T) {
	last := func(batch int) Phase {
		job := small(wave, "")
		job.Optimizer, job.Steps, job.Batch = Auto, 2400, batch
		return must(job.resolved()).phases()[1]
	}
	if usual, large := last(256), last(25600); large.Optimizer != GaussNewton || large.Batch != 256 || usual.Steps != 665 || large.Steps != 66500 {
		t.Errorf("the phase is %+v, and with 100 times the batch %+v", usual, large)
	}
}
