package onnx

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	pb "github.com/advancedclimatesystems/gonnx/onnx"

	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/steps"
)

var six = []float32{1, 2, 3, 4, 5, 6}

// Each model has two inputs, and the outputs are those at (1, −2).
var goodModels = map[string]struct {
	model
	want  []float64
	depth int
}{
	"Gemm": {input(0, 2).floats("w", six, 2, 3).step("y Gemm x w"), []float64{-7, -8, -9}, 0},
	"Gemm with every attribute": {
		input(2, 0).floats("w", six, 3, 2).floats("c", []float32{10}).
			step("y Gemm x w c", whole("transA", 1), whole("transB", 1), fraction("alpha", 2), fraction("beta", 0.5)), []float64{-1, -5, -9}, 0,
	},
	"Gemm from the left": {
		input(0, 2).floats("w", six, 2, 3).floats("c", six[:3], 3, 1).step("y Gemm w x c", whole("transA", 1), whole("transB", 1)), []float64{-6, -6, -6}, 0,
	},
	"a column":        {input(2, 1).floats("w", six, 3, 2).step("y MatMul w x"), []float64{-3, -5, -7}, 0},
	"a vector":        {input(2).floats("w", six[:2], 2).step("y MatMul x w"), []float64{-3}, 0},
	"no shape":        {input().floats("w", six, 2, 3).step("y MatMul x w"), []float64{-7, -8, -9}, 0},
	"a fixed batch":   {input(32, 1, 2).ints("s", 32, 2).floats("w", six, 2, 3).step("r Reshape x s").step("y MatMul r w"), []float64{-7, -8, -9}, 0},
	"Relu throughout": {input(0, 2).step("a Relu x").step("y Relu a"), []float64{1, 0}, 1},
	"arithmetic": {
		input(0, 2).floats("c", []float32{2, 4}, 2).step("d Mul c c").step("a Sub x c").step("b Div a c").step("e Sub d b").step("f Mul c e").step("y Add c f"),
		[]float64{11, 74}, 0,
	},
	"an old broadcast": {input(0, 2, 1).floats("c", six[:2], 2).step("y Add x c", whole("axis", 1)), []float64{2, 0}, 0},
	"BatchNormalization": {
		input(0, 2, 1, 1).floats("a", six[:2], 2).floats("b", six[2:4], 2).floats("v", []float32{3, 15}, 2).
			step("y BatchNormalization x a b b v", fraction("epsilon", 1)), []float64{2, 1}, 0,
	},
	"shapes": {
		input(0, 2).ints("axes", -1, 1).ints("s", 0, -1, 1).floats("w", six, 3, 2).step("u Unsqueeze x axes").step("q Squeeze u", list("axes", 1)).
			step("t Transpose q", list("perm", 0, 2, 1)).step("r Reshape t s").step("f Flatten r").step("c Cast f", whole("to", 11)).
			step("i Identity w").step("v Transpose i").step("y MatMul c v"), []float64{-3, -5, -7}, 0,
	},
	"y[:, -1], negated": {
		input(7, 2).floats("w", six, 2, 3).ints("i", -1).step("m MatMul x w").step("g Gather m i", whole("axis", 1)).step("y Neg g"), []float64{9}, 0,
	},
	"y[:, 0::2]": {
		input(0, 2).floats("w", six, 2, 3).ints("from", 0).ints("to", math.MaxInt64).ints("axes", 1).ints("by", 2).
			step("m MatMul x w").step("y Slice m from to axes by"), []float64{-7, -9}, 0,
	},
	"rows of a constant": {
		input(0, 2).floats("w", six, 3, 2).ints("i", 2, 0).step("g Gather w i").step("y MatMul x g"), []float64{3, 2}, 0,
	},
	"a first axis that is no batch": {input(2, 1).step("y Slice x", list("starts", 0), list("ends", 1)), []float64{1}, 0},
	"Conv":                          {input(0, 1, 2, 1).floats("w", six, 3, 1, 2, 1).floats("b", six[:3], 3).step("y Conv x w b"), []float64{-2, -3, -4}, 0},
	"sparse by coordinates": {
		input(0, 2).step("w Constant", sparse([]int64{2, 3}, indices([]int64{0, 2, 1, 0}, 2, 2), 5, 7)).step("y MatMul x w"), []float64{-14, 0, 5}, 0,
	},
	"a skip connection":     {input(0, 2).step("h Relu x").step("y Add x h"), []float64{2, -2}, 1},
	"outputs of two depths": {input(0, 2).step("h Relu x").step("i Identity x").outputs("h", "i"), []float64{1, 0, 1, -2}, 1},
	"two inputs of a fixed batch": {
		input(5, 1).also("t", 5).ints("a", 1).step("u Unsqueeze t a").step("y Concat u x", whole("axis", -1)), []float64{-2, 1}, 0,
	},
	"Split":            {input(0, 2).step("c Concat x x x", whole("axis", 1)).step("a,y,d Split c", whole("axis", 1)), []float64{1, -2}, 0},
	"Split with sizes": {input(0, 2).step("c Concat x x", whole("axis", 1)).step("a,y Split c", whole("axis", 1), list("split", 1, 3)), []float64{-2, 1, -2}, 0},
	"a column of ones": {
		input(7, 2).ints("s", 7, 1).step("c ConstantOfShape s", &pb.AttributeProto{Name: "value", T: tensorOf("", pb.TensorProto_FLOAT, six[:1], 1)}).
			step("y Concat c x", whole("axis", 1)), []float64{1, 1, -2}, 0,
	},
	"a coordinate against knots": {
		input(3, 2).ints("i", 0).floats("k", six[:3], 3).step("g Gather x i", whole("axis", 1)).step("y Sub g k"), []float64{0, -1, -2}, 0,
	},
	"an old Clip":       {input(0, 2).step("y Clip x", fraction("min", -1), fraction("max", 0.5)), []float64{0.5, -1}, 1},
	"an infinite limit": {input(0, 2).floats("l", []float32{float32(math.Inf(-1))}).floats("h", []float32{0}).step("y Clip x l h"), []float64{0, -2}, 1},
	"far limits":        {input(0, 2).step("y Clip x", fraction("min", -math.MaxFloat32), fraction("max", math.MaxFloat32)), []float64{1, -2}, 1},
	"HardSigmoid":       {input(0, 2).step("y HardSigmoid x", fraction("alpha", 0.375)), []float64{0.875, 0}, 1},
	"ReduceL1":          {input(0, 2).step("y ReduceL1 x", list("axes", -1)), []float64{3}, 1},
	"ReduceMin of all":  {input(1, 2).step("y ReduceMin x"), []float64{-2}, 1},
	"Dropout":           {input(0, 2).floats("p", []float32{0.5}).with(truth("t", 0)).step("y Dropout x p t"), []float64{1, -2}, 0},
	"Scaler": {
		input(0, 2).step("y ai.onnx.ml.Scaler x", &pb.AttributeProto{Name: "offset", Floats: six[:2]}, &pb.AttributeProto{Name: "scale", Floats: six[2:3]}),
		[]float64{0, -12}, 0,
	},
	"a layer on each of two vectors": {input(0, 2, 1).floats("w", six[:2], 1, 2).step("y MatMul x w"), []float64{1, 2, -2, -4}, 0},
	"Gemm that adds a branch":        {input(0, 2).floats("w", six[:4], 2, 2).step("h Relu x").step("y Gemm h w x", fraction("beta", 2)), []float64{3, -2}, 1},
	"weight norm":                    {weightNormed(input(0, 2), []float32{0, -4}), []float64{6}, 0},
	"two heads and a dead end": {
		input(0, 2).floats("w", six, 2, 3).step("h Relu x").step("p Softmax h").step("a MatMul h w").outputs("a", "h"), []float64{1, 2, 3, 1, 0}, 1,
	},
}

func TestOperators(t *testing.T) {
	for name, c := range goodModels {
		t.Run(name, func(t *testing.T) {
			net, err := Decode(c.bytes())
			must(t, err)
			if size := net.Size(); size.Inputs != 2 || size.Depth != c.depth {
				t.Fatalf("the size is %+v, want 2 inputs and depth %d", size, c.depth)
			}
			agree(t, reference.Float64(net, []float64{1, -2}), c.want, 0)
		})
	}
}

// Each model is laid out as a tool writes it, and computes 2·relu(x1 + 3·x2 − 1) + relu(2·x1 + 4·x2 + 1) + 5.
func TestOtherToolsLayouts(t *testing.T) {
	weights := func(m model) model {
		return m.inFloat32().floats("w", six[:4], 2, 2).floats("wT", []float32{1, 3, 2, 4}, 2, 2).floats("b", []float32{-1, 1}, 2).
			floats("v", []float32{2, 1}, 2, 1).floats("vT", []float32{2, 1}, 1, 2).floats("c", []float32{5}, 1)
	}
	listed := func(m model) model { // before IR version 4, weights are inputs too
		for _, w := range m.Initializer {
			m.Input = append(batchOf(w.Name, 1), m.Input...)
		}
		return m
	}
	typedList := &pb.TensorProto{Name: "mean", DataType: int32(pb.TensorProto_FLOAT), Dims: []int64{1, 1, 1, 2}, FloatData: []float32{0, 0}}
	linear := []*pb.AttributeProto{fraction("alpha", 1), fraction("beta", 1), whole("transB", 1)}
	for name, m := range map[string]model{
		"MATLAB": listed(weights(input(1, 1, 1, 2)).with(typedList)).step("s Sub x mean").step("f Flatten s", whole("axis", 1)).
			step("m MatMul f w").step("a Add m b").step("r Relu a").step("o MatMul r v").step("y Add o c"),
		"TensorFlow": listed(weights(input(0, 2))).step("a Gemm x w b").step("r Relu a").step("o Gemm r v c").step("y Identity o"),
		"Keras":      weights(input(0, 2)).step("m MatMul x w").step("a Add m b").step("r Relu a").step("o MatMul r v").step("y Add o c"),
		"PyTorch": weights(input(0, 1, 1, 2)).step("s Constant", &pb.AttributeProto{Name: "value", T: indices([]int64{-1, 2}, 2)}).
			step("f Reshape x s").step("a Gemm f wT b", linear...).step("r Relu a").step("y Gemm r vT c", linear...),
	} {
		net := decoded(t, m)
		agree(t, slices.Concat(reference.Float64(net, []float64{1, 2}), reference.Float64(net, []float64{1, -0.5})), []float64{28, 6}, 0)
		if steps := steps.Of(net).Output(0); !steps.Float32() || steps.Folded() != (name == "MATLAB") {
			t.Errorf("%s: the steps are %+v", name, steps)
		}
	}
}

func TestBadModels(t *testing.T) {
	const huge = 1 << 24
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for phrase, m := range map[string]model{
		`node "y" (Sigmoid)`:  input(0, 2).step("y Sigmoid x"),
		`"w": entry 1 is NaN`: input(0, 2).floats("w", []float32{1, float32(math.NaN())}, 2).step("y Mul x w"),
		`node "y" (Mul): it multiplies two values that depend on the input; evalgpu reads only piecewise linear`: input(0, 2).step("y Mul x x"),
		`node "y" (MatMul): it multiplies two values`:                                                            input(0, 1).step("y MatMul x x"),
		`node "y" (PRelu): it multiplies two values`:                                                             input(0, 1).step("y PRelu x x"),
		"takes the root of a value":                                                                              input(0, 2).step("y Sqrt x"),
		"combines the points of a batch":                                                                         input(0, 2).step("m ReduceMean x", list("axes", 0)).step("y Sub x m"),
		"repeats a point":                                                                                        input(0, 2).floats("w", six, 3, 2).step("y Add x w"),
		"drops values at random":                                                                                 input(0, 2).floats("p", []float32{0.5}).with(truth("t", 1)).step("y Dropout x p t"),
		"constants may cancel":                                                                                   input(0, 2).floats("w", []float32{1, -1, 3}, 3).step("s ReduceSum w").step("y Mul x s"),
		"a limit is not a number":                                                                                input(0, 2).step("y Clip x", fraction("min", float32(math.NaN()))),
		"do not split":                                                                                           input(0, 2).step("a,y Split x", whole("axis", 1), list("split", 1, 2)),
		"do not fit together":                                                                                    input(0, 2).step("t Transpose x").step("y Concat x t", whole("axis", 1)),
		"divides by zero":                                                                                        input(0, 2).floats("w", []float32{0}).step("y Div x w"),
		"it divides by a value":                                                                                  input(0, 2).floats("w", []float32{1}).step("y Div w x"),
		"lacks operand 2":                                                                                        input(0, 2).step("y MatMul x"),
		`give "w"`:                                                                                               input(0, 2).step("y MatMul x w"),
		"an index is outside":                                                                                    input(0, 2).ints("i", 2).step("y Gather x i", whole("axis", 1)),
		"leaves nothing":                                                                                         input(0, 2).step("y Slice x", list("starts", 1), list("ends", 2)),
		`input "x" is of type INT32`:                                                                             input(0, 2).typed(pb.TensorProto_INT32).ints("two", 2).step("y Div x two"),
		"is of type UINT8":                                                                                       input(0, 2).typed(pb.TensorProto_UINT8).step("y Cast x", whole("to", 1)),
		"is of type BFLOAT16":                                                                                    input(0, 2).typed(pb.TensorProto_BFLOAT16).step("y Relu x"),
		"normalizes a constant":                                                                                  input(0, 2).floats("a", six[:2], 2).step("c BatchNormalization a a a a a").step("y Add x c"),
		`its "alpha" must be finite`:                                                                             input(0, 2).floats("w", six, 2, 3).step("y Gemm x w", fraction("alpha", float32(math.Inf(1)))),
		"casts to INT32":                                                                                         input(0, 2).step("y Cast x", whole("to", 6)),
		"does not make a dense layer":                                                                            input(0, 4).floats("w", six, 2, 3).step("y MatMul x w"),
		"does not cover its input":                                                                               input(0, 1, 3).floats("w", six, 3, 1, 2).step("y Conv x w"),
		"it pads":                                                                                                input(0, 1, 2).floats("w", six, 3, 1, 2).step("y Conv x w", list("pads", 1, 0)),
		"inference mode":                                                                                         input(0, 2).floats("a", six[:2], 2).step("y BatchNormalization x a a a a", whole("training_mode", 1)),
		"of type FLOAT16":                                                                                        input(0, 2).with(&pb.TensorProto{Name: "w", DataType: 10}).step("y Mul x w"),
		"holds 6 numbers":                                                                                        input(0, 2).floats("w", six, huge, huge).step("y MatMul x w"),
		"is absurd":                                                                                              input(0, 2).floats("w", nil, 1<<32, 1<<32).step("y MatMul x w"),
		"a network has 1 to":                                                                                     input(0, 1<<40).step("y Relu x"),
		"far larger than the model":                                                                              input(0, 2).step("w Constant", sparse([]int64{2, huge}, indices(nil, 0))).step("y MatMul x w"),
		"outside its shape":                                                                                      input(0, 2).step("w Constant", sparse([]int64{2, 2}, indices([]int64{4}, 1), 1)).step("y MatMul x w"),
		"do not ascend":                                                                                          input(0, 2).step("w Constant", sparse([]int64{2, 2}, indices([]int64{1, 1}, 2), 1, 1)).step("y MatMul x w"),
	} {
		_, err := Decode(m.bytes())
		refused(t, err, phrase)
	}
	runtime.ReadMemStats(&after)
	if after.TotalAlloc-before.TotalAlloc > 1<<22 {
		t.Errorf("refusing took %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

func TestTruncatedFiles(t *testing.T) {
	data := goodModels["shapes"].bytes()
	for length := range data {
		_, err := Decode(data[:length])
		refused(t, err, "truncated")
	}
}

func TestExternalData(t *testing.T) {
	outside := t.TempDir()
	folder := filepath.Join(outside, "model")
	must(t, os.Mkdir(folder, 0o700))
	for _, dir := range []string{outside, folder} {
		must(t, os.WriteFile(filepath.Join(dir, "data"), tensorOf("", pb.TensorProto_FLOAT, six).RawData, 0o600))
	}
	must(t, os.Symlink("../data", filepath.Join(folder, "link")))
	load := func(location, offset string) ([]float64, error) {
		m := input(0, 2).step("y Mul x w").with(&pb.TensorProto{
			Name: "w", DataType: int32(pb.TensorProto_FLOAT), Dims: []int64{2}, DataLocation: pb.TensorProto_EXTERNAL,
			ExternalData: []*pb.StringStringEntryProto{{Key: "location", Value: location}, {Key: "offset", Value: offset}},
		})
		path := filepath.Join(folder, "model.onnx")
		must(t, os.WriteFile(path, m.bytes(), 0o600))
		net, err := Load(path)
		if err != nil {
			return nil, err
		}
		return net.Layers[0].Weights.Values, nil
	}
	weights, err := load("data", "16")
	must(t, err)
	agree(t, weights, []float64{5, 6}, 0)
	for _, location := range []string{"../data", filepath.Join(outside, "data"), "link", "absent"} {
		_, err = load(location, "0")
		refused(t, err, "own folder")
	}
	_, err = load("data", "20")
	refused(t, err, "truncated")
}

func FuzzDecode(f *testing.F) {
	for _, c := range goodModels {
		f.Add(c.bytes())
	}
	f.Add(input(0, 2).step("y my.F x").bytes(function("F", input().step("h Abs x").step("y Max x h"))))
	f.Fuzz(loadsOrIsRefused)
}

func loadsOrIsRefused(t *testing.T, data []byte) {
	net, err := Decode(data)
	if err == nil {
		must(t, net.Validate())
		if steps, x := steps.Of(net).Output(0), make([]float64, net.Inputs); steps != nil {
			steps.Run(x, true)
			steps.Enclose(x)
			steps.Drifts(net.Inputs, true)
		}
	} else if !refusal.Is(err) {
		t.Fatalf("%v is not a refusal", err)
	}
}

// jumble returns a few nodes with random operands and attributes, which seldom fit.
func jumble(r *rand.Rand) model {
	m := input([][]int64{{0, 2}, {0, 3}, {0, 1}, {0, 2, 3}, {3, 2}, {1, 2}}[r.IntN(6)]...).inFloat32().
		floats("s", six[1:2]).floats("v", six[:2], 2).floats("w", six, 2, 3).floats("u", six, 3, 2).floats("e", nil, 0).floats("f", nil, 2, 0).
		ints("i", 0).ints("j", 1).ints("k", -1).ints("l", 2, -1).ints("n", -1, 1, 2).ints("o", 1, 1)
	pick := func(from []string) string { return from[r.IntN(len(from))] }
	types, last, variables := slices.Sorted(maps.Keys(operators)), "x", []string{"x"}
	for left := r.IntN(3); left >= 0; left-- {
		op, to := pick(types), fmt.Sprint("y", left)
		operands := []string{last}
		for range r.IntN(1+operators[op].optional) + max(operators[op].required-1, -operators[op].variable) {
			operands = append(operands, pick([][]string{variables, strings.Fields("s v w u e f"), strings.Fields("i j k l n o")}[r.IntN(3)]))
		}
		if other := r.IntN(len(operands)); r.IntN(4) == 0 {
			operands[0], operands[other] = operands[other], operands[0]
		}
		attributes := []*pb.AttributeProto{whole("axis", r.Int64N(4)-1), whole("keepdims", 0), whole("transA", 1), whole("transB", 1), whole("to", 1)}
		m.step(to+" "+op+" "+strings.Join(operands, " "), attributes[r.IntN(5):][:r.IntN(2)]...)
		last, variables = to, append(variables, to)
	}
	return m.outputs("y0")
}

func TestJumbledModelsLoadOrAreRefused(t *testing.T) {
	for seed := range uint64(5000) {
		loadsOrIsRefused(t, jumble(rand.New(rand.NewPCG(seed, 5))).bytes())
	}
}
