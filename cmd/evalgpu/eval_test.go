package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	pb "github.com/advancedclimatesystems/gonnx/onnx"
	"google.golang.org/protobuf/proto"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/throughput"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/network"
)

func evalArgs(target string, more ...string) []string {
	return append([]string{"eval", "--target", target, "-N", "4", "-L", "2", "--samples", "2e3"}, more...)
}

func savedNetwork(t *testing.T, target string) string {
	path := filepath.Join(t.TempDir(), "net.safetensors")
	succeeds(t, "construct", "--target", target, "-N", "4", "-L", "2", "-o", path)
	return path
}

func TestEvalHasTheKeysThatScriptsUse(t *testing.T) {
	report := decoded[map[string]any](t, evalArgs("x*y")...)
	for key := range strings.FieldsSeq(`network.inputs network.width network.depth network.nonzeros network.max_weight network.bits
		theorem.name theorem.width theorem.depth theorem.error cells sup.lower sup.at sup.upper sup.proof l2
		run.device run.precision run.points run.points_per_second run.max_error`) {
		value := any(report)
		for part := range strings.SplitSeq(key, ".") {
			value = value.(map[string]any)[part]
		}
		if missing := key == "run.points_per_second" && engine.Devices()[0].Simulated; (value == nil) != missing {
			t.Errorf("%s is %v", key, value)
		}
	}
}

func TestEvalScreen(t *testing.T) {
	screen := succeeds(t, evalArgs("x*y", "--p", "4", "--device", "cpu")...)
	for _, text := range []string{"x*y on [0,1]^2", "Theorem 1.1", "estimate", "≥ 0.", "≤ 0.", "L2 error", "L4 error", "float64 on cpu", "a second"} {
		if !strings.Contains(screen, text) {
			t.Errorf("no %q in\n%s", text, screen)
		}
	}
	if stated := decoded[sup.Report](t, evalArgs("x", "--holder-constant", "1")...).Theorem; stated.Estimated || !(math.Abs(*stated.Error-131/(64*math.Log(6)/math.Log(3))) < 1e-9) {
		t.Errorf("with a stated modulus the theorem's error is %v", *stated.Error)
	}
}

func TestAConstantTarget(t *testing.T) {
	if r := decoded[sup.Report](t, evalArgs("3")...); *r.Sup.Lower != 0 || !(*r.Sup.Upper < 1e-15) || *r.L2 != 0 {
		t.Errorf("the bracket is [%v, %v]", *r.Sup.Lower, *r.Sup.Upper)
	}
}

func TestASavedNetworkRemembersItsProblemAndItsWitnessReproduces(t *testing.T) {
	path := savedNetwork(t, "runge")
	r := decoded[sup.Report](t, "eval", path, "--samples", "1000")
	x := r.Sup.At[0]
	y, err := strconv.ParseFloat(strings.TrimSpace(succeeds(t, "predict", path, writeFile(t, "x.csv", fmt.Sprintln(x)))), 64)
	if err != nil || *r.Sup.Proof != sup.ByConstruction || !(math.Abs(math.Abs(y-1/(1+25*x*x))-*r.Sup.Lower) < 1e-9) {
		t.Errorf("at %v the output is %v (%v), and the error was %v", x, y, err, *r.Sup.Lower)
	}
	other := decoded[sup.Report](t, "eval", path, "--samples", "1000", "--target", "x", "--time", "50ms")
	if other.Set != r.Set || other.Sup.Proof != nil && *other.Sup.Proof == sup.ByConstruction {
		t.Errorf("against another target: %+v", other)
	}
}

// The network has words of 67 bits, so that only exact arithmetic gives these outputs.
func TestPredictWritesNpy(t *testing.T) {
	folder := t.TempDir()
	saved, points, path := filepath.Join(folder, "net.safetensors"), filepath.Join(folder, "x.npy"), filepath.Join(folder, "y.npy")
	succeeds(t, "construct", "--target", "sin(2*pi*x)", "-N", "2", "-L", "48", "--word-bits", "0", "-o", saved)
	x := reference.Uniform(1, 16)
	net, err := network.Load(saved)
	if err = errors.Join(err, domain.WritePoints(points, &domain.List{Dims: 1, Coordinates: x})); err != nil {
		t.Fatal(err)
	}
	var want []byte
	for i := range x {
		want = binary.LittleEndian.AppendUint64(want, math.Float64bits(reference.Exact(net, x[i:i+1])[0].Float64()))
	}
	succeeds(t, "predict", saved, points, "-o", path)
	if got, _ := os.ReadFile(path); net.FitsFloat64() || !bytes.HasSuffix(got, want) || !bytes.Contains(got, []byte("(16, 1)")) {
		t.Errorf("the file is %q", got)
	}
}

// float32Identity returns its input, which float32 rounds.
func float32Identity(t *testing.T) string {
	tensor := func(name string) []*pb.ValueInfoProto {
		kind := &pb.TypeProto_TensorType{TensorType: &pb.TypeProto_Tensor{ElemType: int32(pb.TensorProto_FLOAT)}}
		return []*pb.ValueInfoProto{{Name: name, Type: &pb.TypeProto{Value: kind}}}
	}
	node := &pb.NodeProto{OpType: "Identity", Input: []string{"x"}, Output: []string{"y"}}
	data, err := proto.Marshal(&pb.ModelProto{Graph: &pb.GraphProto{Input: tensor("x"), Output: tensor("y"), Node: []*pb.NodeProto{node}}})
	if err != nil {
		t.Fatal(err)
	}
	return writeFile(t, "identity.onnx", string(data))
}

func TestEvalSaysWhichLinesAreInFloat32(t *testing.T) {
	args := []string{"eval", float32Identity(t), "--target", "x+0.5", "--on", "[16777216.5,16777217]", "--samples", "100"}
	inRealNumbers, inFloat32, _ := strings.Cut(succeeds(t, args...), "In float32")
	if !strings.Contains(inRealNumbers, "in real numbers") || !strings.Contains(inRealNumbers, "≤ 0.5") ||
		!strings.Contains(inFloat32, "≥ 1.5, seen in float32") || !strings.Contains(inFloat32, "any order") {
		t.Errorf("the screen is\n%sIn float32%s", inRealNumbers, inFloat32)
	}
	b := decoded[struct{ Sup map[string]any }](t, args...).Sup["float32"].(map[string]any)
	if !(b["lower"].(float64) <= 1.5 && 1.5 <= b["upper"].(float64)) || len(b["at"].([]any)) != 1 {
		t.Errorf("sup.float32 is %v", b)
	}
	if table := succeeds(t, append(args, "-o", filepath.Join(t.TempDir(), "parts"), "--parts", "2")...); !strings.Contains(table, "float32") {
		t.Errorf("in parts the screen is\n%s", table)
	}
}

func TestEvalWithholdsAMeanThatASpikeRules(t *testing.T) {
	if screen := succeeds(t, evalArgs("x+1000*exp(-1e16*(x-0.3)^2)")...); !regexp.MustCompile(`L2 error +withheld`).MatchString(screen) {
		t.Errorf("the screen is\n%s", screen)
	}
}

func TestBadInput(t *testing.T) {
	for target, text := range map[string]string{"2x": "^", "x//2": "^", "sni(x)": "sin", "sin(x)/x": "x == 0 ?", "1/(x-0.3)": "0.3"} {
		refuses(t, text, evalArgs(target)...)
	}
	refuses(t, "N", "eval", "--target", "x", "-N", "100000", "-L", "100000")
	refuses(t, "-N 16 -L 8", "eval", "--target", "x")
	refuses(t, "whole number", evalArgs("x", "--samples", "0.5")...)
	refuses(t, "at least 1", evalArgs("x", "--p", "0.5")...)
	refuses(t, "no method", evalArgs("x", "--method", "magic")...)
	path := savedNetwork(t, "x*y")
	refuses(t, "leave one out", "eval", path, "-N", "3")
	refuses(t, "3 dimensions", "eval", path, "--on", "[0,1]^3")
	refuses(t, "row 2", "predict", path, writeFile(t, "x.csv", "0,0\n0,NaN\n"))
	refuses(t, "3 columns", "predict", path, writeFile(t, "x.csv", "0,0,0\n"))
	whole, _ := os.ReadFile(path)
	refuses(t, "truncated", "eval", writeFile(t, "cut.safetensors", string(whole[:len(whole)/2])))
}

func TestDevicesAndTheirFlagAgree(t *testing.T) {
	for _, d := range decoded[map[string][]engine.Device](t, "devices")["devices"] {
		if !d.Usable {
			refuses(t, d.Detail, evalArgs("x", "--device", d.ID)...)
		} else if device := decoded[sup.Report](t, evalArgs("x", "--device", d.ID)...).Run.Device; !strings.Contains(device, strings.TrimPrefix(d.ID, "cpu:")) {
			t.Errorf("--device %s ran on %s", d.ID, device)
		}
	}
}

func TestAnInterruptedCommandWritesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	folder := t.TempDir()
	var out bytes.Buffer
	status := run(ctx, []string{"construct", "--target", "x", "-N", "4", "-L", "2", "-o", filepath.Join(folder, "net.safetensors")}, &out, &out)
	if files, _ := os.ReadDir(folder); status != 1 || len(files) != 0 || out.String() != "evalgpu: interrupted\n" {
		t.Errorf("exit status %d, files %v, output %q", status, files, &out)
	}
}

func TestBenchTimesTheGivenPoints(t *testing.T) {
	rows := decoded[map[string][]throughput.Row](t, "bench", savedNetwork(t, "x"), "--points", writeFile(t, "x.csv", "0.1\n0.2\n0.3\n"), "--time", "1ms", "--device", "cpu")["rows"]
	if len(rows) != 1 || rows[0].Name != "net" || rows[0].Batch != 3 || !(rows[0].PointsPerSecond > 0 && *rows[0].Peak > 0) {
		t.Errorf("%+v", rows)
	}
}

func TestBenchTriesEveryCombination(t *testing.T) {
	figure := filepath.Join(t.TempDir(), "speed.svg")
	args := []string{"bench", "wave1d", "--samples", "100", "--time", "1ms", "--device", "cpu", "--batch", "1,1e2", "--precision", "float32,exact", "--plot", figure}
	rows := decoded[map[string][]throughput.Row](t, args...)["rows"]
	if drawn, _ := os.ReadFile(figure); len(rows) != 4 || rows[1].Batch != 100 || rows[3].Precision != engine.Exact || rows[3].Peak != nil || !bytes.Contains(drawn, []byte("batch")) {
		t.Errorf("%+v", rows)
	}
}

func TestMemorizeReturnsTheLabels(t *testing.T) {
	path, table := filepath.Join(t.TempDir(), "net.safetensors"), writeFile(t, "table.csv", "a;b;label\n0,5;100;1,25\n-3;200;7,5\n0,5;200;-2\n")
	if r := decoded[sup.Report](t, "memorize", table, "-o", path); *r.Cells != 3 || !(*r.Sup.Upper < 0.005) {
		t.Errorf("%+v", r)
	}
	if screen := succeeds(t, "memorize", table, "-o", path); !strings.Contains(screen, "with 3 points") {
		t.Errorf("the rows are not counted as points:\n%s", screen)
	}
	var got [3]float64
	if _, err := fmt.Sscan(succeeds(t, "predict", path, table, "--columns", "a,b"), &got[0], &got[1], &got[2]); err != nil || fmt.Sprintf("%.2f", got) != "[1.25 7.50 -2.00]" {
		t.Errorf("got %v, %v", got, err)
	}
	refuses(t, "with --data", "eval", path)
	refuses(t, "row 3", "memorize", writeFile(t, "twice.csv", "1,2\n3,4\n1,5\n"), "-o", path)
}

func TestASavedNetworkFindsItsPointsFromAnotherFolder(t *testing.T) {
	folder := filepath.Dir(writeFile(t, "points.csv", "x,y\n0.1,0.2\n0.7,0.4\n0.5,0.9\n"))
	path, lone := filepath.Join(folder, "net.safetensors"), filepath.Join(t.TempDir(), "net.safetensors")
	t.Chdir(folder)
	for _, out := range []string{path, lone} {
		succeeds(t, "construct", "--target", "x*y", "--on", "points.csv", "-N", "2", "-L", "2", "-o", out)
	}
	t.Chdir(t.TempDir())
	if r := decoded[sup.Report](t, "eval", path); r.Theorem == nil {
		t.Errorf("the guarantee was lost: %v", r.Notes)
	}
	refuses(t, "give that file's path with --on", "eval", lone)
}

func TestCoverSavesItsCells(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cells.csv")
	m := decoded[cover.Measurement](t, "cover", "cantor", "--max-cells", "5000", "-o", path)
	cells, _ := os.ReadFile(path)
	if !(math.Abs(*m.Dimension-math.Ln2/math.Log(3)) < 0.05) || bytes.Count(cells, []byte("\n")) != m.Scales[len(m.Scales)-1].Cells {
		t.Errorf("dimension %v, scales %v, %d lines", *m.Dimension, m.Scales, bytes.Count(cells, []byte("\n")))
	}
}

// The file must never be made anew: users have others like it.
func TestANetworkOfVersion1OpensWithItsBound(t *testing.T) {
	r := decoded[sup.Report](t, "eval", filepath.Join("testdata", "network-v1.safetensors"), "--samples", "1000")
	if r.Target != "sin(2*pi*x)" || r.Sup.Proof == nil || *r.Sup.Proof != sup.ByConstruction || !(*r.Sup.Upper < 1.01**r.Sup.Lower) {
		t.Errorf("%+v", r)
	}
}
