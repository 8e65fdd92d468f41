package onnx

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	pb "github.com/advancedclimatesystems/gonnx/onnx"

	"github.com/evalgpu/evalgpu/internal/rewrite"
)

// A node is a step of the graph, with its place in the file or in a function.
type node struct {
	*pb.NodeProto
	index int
	// call is the node whose function it is part of, or nil.
	call *node
}

// operator returns the node's type, after its domain unless that is ONNX's own.
func (n node) operator() string {
	if n.Domain == "" || n.Domain == "ai.onnx" {
		return n.OpType
	}
	return n.Domain + "." + n.OpType
}

func (n node) String() string {
	op := strings.Trim(strconv.Quote(n.operator()), `"`) // a file must not steer the terminal
	text := fmt.Sprintf("node %.200q (%.80s)", n.Name, op)
	switch {
	case n.Name != "":
	case n.call == nil && len(n.Output) > 0:
		text = fmt.Sprintf("node %d (%.80s, which gives %.80q)", n.index, op, n.Output[0])
	default:
		text = fmt.Sprintf("node %d (%.80s)", n.index, op)
	}
	if layer := n.layer(); layer != "" {
		text += fmt.Sprintf(" of the layer %.200q", layer)
	}
	if n.call != nil {
		text += fmt.Sprint(" in ", n.call)
	}
	return text
}

// layer returns the module that PyTorch's newer exporter notes for a node, or "". It
// writes a Python list of the modules around the node, from the whole model inward, and then the node itself.
func (n node) layer() string {
	for _, entry := range newerMessages[pb.StringStringEntryProto](n.NodeProto, nodeMetadata) {
		if scopes := strings.Split(entry.Value, "', '"); entry.Key == "pkg.torch.onnx.name_scopes" && len(scopes) > 2 {
			return scopes[len(scopes)-2]
		}
	}
	return ""
}

// check refuses a node that cannot be read, whatever its operands.
func (n node) check() error {
	if _, ok := operators[n.operator()]; !ok {
		return fmt.Errorf("%v: this operator is not supported; %s", n, rewrite.Limits)
	}
	for _, a := range n.Attribute {
		numbers := append(converted[float64](a.Floats), float64(a.F))
		if n.OpType != "Clip" && n.OpType != "Constant" && rewrite.CheckFinite(numbers...) != nil {
			return fmt.Errorf("%v: its %.80q must be finite", n, a.Name)
		}
	}
	return nil
}

// attribute returns nil for one that is not given.
func (n node) attribute(name string) *pb.AttributeProto {
	for _, a := range n.Attribute {
		if a.Name == name {
			return a
		}
	}
	return nil
}

func (n node) int(name string, otherwise int) int {
	if a := n.attribute(name); a != nil {
		return int(a.I)
	}
	return otherwise
}

func (n node) float(name string, otherwise float32) float64 {
	if a := n.attribute(name); a != nil {
		return float64(a.F)
	}
	return float64(otherwise)
}

// floats returns a list of numbers, or otherwise the one number.
func (n node) floats(name string, otherwise float32) rewrite.Tensor {
	if a := n.attribute(name); a != nil {
		return listOf(rewrite.Float32, a.Floats)
	}
	return listOf(rewrite.Float32, []float32{otherwise})
}

func (n node) ints(name string) []int { return converted[int](n.attribute(name).GetInts()) }

// list returns the whole numbers that older opsets give as an attribute, and newer ones as an operand.
func (n node) list(name string, operand rewrite.Tensor) []int {
	if !operand.Given() {
		return n.ints(name)
	}
	list := make([]int, len(operand.Numbers))
	for i, v := range operand.Numbers {
		list[i] = int(min(max(v, math.MinInt32), math.MaxInt32))
	}
	return list
}

type number interface {
	uint8 | int | int32 | int64 | float32 | float64
}

func converted[To, From number](from []From) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = To(v)
	}
	return to
}
