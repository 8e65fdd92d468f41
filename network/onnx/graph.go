package onnx

import (
	"errors"
	"fmt"
	"slices"

	pb "github.com/advancedclimatesystems/gonnx/onnx"
)

// A graph is the part of a model that its outputs depend on.
type graph struct {
	nodes   []node
	weights map[string]source
	inputs  []*pb.ValueInfoProto
	outputs []*pb.ValueInfoProto
	opset   int
}

// A source is a stored tensor, which is decoded only if it is needed.
type source struct {
	dense  *pb.TensorProto
	sparse *pb.SparseTensorProto
}

func newGraph(model *pb.ModelProto) (*graph, error) {
	nodes, err := inlined(model)
	if err != nil {
		return nil, err
	}
	p := model.Graph
	g := &graph{weights: map[string]source{}, outputs: p.Output}
	for _, set := range model.OpsetImport {
		if set.Domain == "" || set.Domain == "ai.onnx" {
			g.opset = int(set.Version)
		}
	}
	for _, t := range p.Initializer {
		g.weights[t.Name] = source{dense: t}
	}
	for _, t := range p.SparseInitializer {
		g.weights[t.GetValues().GetName()] = source{sparse: t}
	}
	needed := map[string]bool{}
	for _, output := range p.Output {
		needed[output.Name] = true
	}
	for _, n := range slices.Backward(nodes) {
		if slices.ContainsFunc(n.Output, func(name string) bool { return name != "" && needed[name] }) {
			g.nodes = append(g.nodes, n)
			for _, name := range n.Input {
				needed[name] = true
			}
		}
	}
	slices.Reverse(g.nodes)
	for _, n := range g.nodes {
		if err := n.check(); err != nil {
			return nil, err
		}
	}
	for _, input := range p.Input {
		if _, isWeight := g.weights[input.Name]; isWeight || !needed[input.Name] {
			continue
		}
		if _, ok := floatTypes[typeOf(input)]; !ok {
			return nil, fmt.Errorf("its input %q is of type %v, in which it would compute otherwise than a network does; export it with an input of float32 or float64", input.Name, typeOf(input))
		}
		g.inputs = append(g.inputs, input)
	}
	if g.inputs == nil {
		return nil, errors.New("it has no output that depends on an input")
	}
	return g, nil
}

func typeOf(input *pb.ValueInfoProto) pb.TensorProto_DataType {
	return pb.TensorProto_DataType(input.GetType().GetTensorType().GetElemType())
}

// A reading is the shape of each input, for one point.
type reading struct {
	dims [][]int
	// axes has each input's axis for the batch, or −1. If those had a fixed length, batch is that length.
	axes  []int
	batch int
}

// readings lists those to try, since a model does not say which axis is its batch. Free axes
// become 1. So does a first axis of the same fixed length in each input, if the layers then fit.
func (g *graph) readings() (readings []reading) {
	var whole, row reading
	var lengths []int // of the first axes
	rank, lastIsFree := 0, true
	for _, input := range g.inputs {
		var dims []int
		firstFree := -1
		for a, dim := range input.GetType().GetTensorType().GetShape().GetDim() {
			dims, lastIsFree = append(dims, int(max(dim.GetDimValue(), 1))), dim.GetDimValue() < 1
			if lastIsFree && firstFree < 0 {
				firstFree = a
			}
		}
		whole.axes, row.axes = append(whole.axes, firstFree), append(row.axes, min(len(dims)-1, 0))
		whole.dims, rank = append(whole.dims, dims), max(rank, len(dims))
		if len(dims) > 0 {
			lengths, dims = append(lengths, dims[0]), slices.Concat([]int{1}, dims[1:])
		}
		row.dims = append(row.dims, dims)
	}
	if rank > 1 && lengths[0] > 1 && slices.Min(lengths) == slices.Max(lengths) {
		readings = append(readings, reading{row.dims, row.axes, lengths[0]})
	}
	readings = append(readings, whole)
	if lastIsFree && len(g.inputs) == 1 { // then only the first matrix knows the number of inputs
		for _, dim := range g.firstMatrixDims() {
			readings = append(readings, reading{dims: [][]int{{1, int(dim)}}, axes: []int{0}})
		}
	}
	return readings
}

func (g *graph) firstMatrixDims() []int64 {
	for _, n := range g.nodes {
		for _, name := range n.Input {
			if dims := g.weights[name].dense.GetDims(); len(dims) == 2 && (n.OpType == "Gemm" || n.OpType == "MatMul") {
				return dims
			}
		}
	}
	return nil
}
