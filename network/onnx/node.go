package onnx

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	pb "github.com/advancedclimatesystems/gonnx/onnx"
)

// An operator takes required operands and then optional ones, of which the first
// few, the variable ones, may depend on the input.
type operator struct {
	apply                        func(f *folder, n node, operands []value) (value, error)
	required, optional, variable int
}

var operators = map[string]operator{
	"Relu":   {relu, 1, 0, 1},
	"Gemm":   {gemm, 2, 1, 2},
	"MatMul": {matMul, 2, 0, 2},
	"Conv":   {conv, 2, 1, 1},

	"Add":                {arithmetic, 2, 0, 2},
	"Sub":                {arithmetic, 2, 0, 2},
	"Mul":                {arithmetic, 2, 0, 2},
	"Div":                {arithmetic, 2, 0, 1},
	"Neg":                {negate, 1, 0, 1},
	"BatchNormalization": {batchNormalization, 5, 0, 1},
	"Cast":               {cast, 1, 0, 1},

	"Identity":  {unchanged, 1, 0, 1},
	"Flatten":   {flatten, 1, 0, 1},
	"Reshape":   {reshape, 1, 1, 1},
	"Squeeze":   {squeeze, 1, 1, 1},
	"Unsqueeze": {unsqueeze, 1, 1, 1},
	"Transpose": {transpose, 1, 0, 1},
	"Gather":    {gather, 2, 0, 1},
	"Slice":     {slice, 1, 4, 1},

	"Constant": {constantNode, 0, 0, 0},
	"Shape":    {shapeOf, 1, 0, 1},
	"Concat":   {concat, 1, 0, 0},
}

// A node is a step of the graph, with its place in the file.
type node struct {
	*pb.NodeProto
	index int
}

func (n node) String() string {
	op := strings.TrimPrefix(n.Domain+"."+n.OpType, ".")
	op = strings.Trim(strconv.Quote(op), `"`) // a file must not steer the terminal
	if n.Name == "" {
		return fmt.Sprintf("node %d (%.80s, which gives %.80q)", n.index, op, n.Output[0])
	}
	return fmt.Sprintf("node %.200q (%.80s)", n.Name, op)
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

func (n node) ints(name string) []int { return converted[int](n.attribute(name).GetInts()) }

// list returns the whole numbers that older opsets give as an attribute, and newer ones as an operand.
func (n node) list(name string, operand value) []int {
	if operand.constant == nil {
		return n.ints(name)
	}
	list := make([]int, len(operand.numbers))
	for i, v := range operand.numbers {
		list[i] = int(min(max(v, math.MinInt32), math.MaxInt32))
	}
	return list
}

type number interface {
	int | int32 | int64 | float32 | float64
}

func converted[To, From number](from []From) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = To(v)
	}
	return to
}
