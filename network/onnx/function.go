package onnx

import (
	"errors"
	"fmt"
	"slices"

	pb "github.com/advancedclimatesystems/gonnx/onnx"
)

// A model's local functions may call each other so deeply, and come to so many more nodes than the file has.
const maxCallDepth, maxInlinedNodes = 64, 1 << 18

// functions are a model's local ones.
type functions struct {
	byName map[[3]string]*pb.FunctionProto
	sizes  map[*pb.FunctionProto]int
	calls  int
}

// inlined returns the graph's nodes, with each call of a local function replaced by its body.
func inlined(model *pb.ModelProto) ([]node, error) {
	f := &functions{byName: map[[3]string]*pb.FunctionProto{}, sizes: map[*pb.FunctionProto]int{}}
	limit := maxInlinedNodes + len(model.Graph.Node)
	for _, function := range model.Functions {
		f.byName[[3]string{function.Domain, function.Name, newerText(function, functionOverload)}] = function
		limit += len(function.Node) + len(function.Output)
	}
	size, err := f.size(model.Graph.Node, 0, limit)
	if err != nil {
		return nil, err
	}
	nodes := make([]node, 0, size)
	for i, n := range model.Graph.Node {
		nodes = f.appendBody(nodes, node{NodeProto: n, index: i})
	}
	return nodes, nil
}

func (f *functions) calledBy(n *pb.NodeProto) *pb.FunctionProto {
	return f.byName[[3]string{n.Domain, n.OpType, newerText(n, nodeOverload)}]
}

// size counts the nodes and their calls, as they will be when inlined.
func (f *functions) size(nodes []*pb.NodeProto, depth, limit int) (size int, err error) {
	if depth > maxCallDepth {
		return 0, fmt.Errorf("its local functions call themselves, or are nested more than %d deep; export it without functions", maxCallDepth)
	}
	for _, n := range nodes {
		function := f.calledBy(n)
		if _, known := f.sizes[function]; !known && function != nil {
			if f.sizes[function], err = f.size(function.Node, depth+1, limit); err != nil {
				return 0, err
			}
			f.sizes[function] += len(function.Output)
		}
		size += 1 + f.sizes[function]
		if size > limit {
			return 0, errors.New("its local functions come to far more nodes than the file has; export it with fewer calls")
		}
	}
	return size, nil
}

func (f *functions) appendBody(nodes []node, call node) []node {
	function := f.calledBy(call.NodeProto)
	if function == nil {
		return append(nodes, call)
	}
	f.calls++
	names, prefix := map[string]string{"": ""}, fmt.Sprintf("\x00%d/", f.calls) // which no exporter's names have
	for i, name := range function.Input {
		names[name] = ""
		if i < len(call.Input) {
			names[name] = call.Input[i]
		}
	}
	renamed := func(inner []string) (outer []string) {
		for _, name := range inner {
			if given, ok := names[name]; ok {
				outer = append(outer, given)
			} else {
				outer = append(outer, prefix+name)
			}
		}
		return outer
	}
	for i, n := range function.Node {
		inner := &pb.NodeProto{Name: n.Name, OpType: n.OpType, Domain: n.Domain, Input: renamed(n.Input), Output: renamed(n.Output)}
		inner.Attribute = boundAttributes(n, call, function)
		inner.ProtoReflect().SetUnknown(n.ProtoReflect().GetUnknown())
		nodes = f.appendBody(nodes, node{inner, i, &call})
	}
	for i, result := range renamed(function.Output[:min(len(function.Output), len(call.Output))]) {
		nodes = append(nodes, node{&pb.NodeProto{OpType: "Identity", Input: []string{result}, Output: call.Output[i : i+1]}, len(function.Node), &call})
	}
	return nodes
}

// boundAttributes returns a node's, where those that name one of the function's have the call's value or the default.
func boundAttributes(n *pb.NodeProto, call node, function *pb.FunctionProto) (bound []*pb.AttributeProto) {
	for _, a := range n.Attribute {
		if a.RefAttrName == "" {
			bound = append(bound, a)
			continue
		}
		given := slices.Concat(call.Attribute, newerMessages[pb.AttributeProto](function, functionDefaults))
		if i := slices.IndexFunc(given, func(g *pb.AttributeProto) bool { return g.Name == a.RefAttrName }); i >= 0 {
			g := given[i]
			bound = append(bound, &pb.AttributeProto{Name: a.Name, F: g.F, I: g.I, S: g.S, T: g.T, SparseTensor: g.SparseTensor, Floats: g.Floats, Ints: g.Ints})
		}
	}
	return bound
}
