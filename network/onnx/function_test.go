package onnx

import (
	"fmt"
	"testing"

	pb "github.com/advancedclimatesystems/gonnx/onnx"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/evalgpu/evalgpu/internal/reference"
)

// function returns my.name, from x to y.
func function(name string, body model) *pb.FunctionProto {
	return &pb.FunctionProto{Domain: "my", Name: name, Input: []string{"x"}, Output: []string{"y"}, Node: body.Node}
}

func TestLocalFunctions(t *testing.T) {
	leaky := function("Leaky", input().step("h LeakyRelu x", &pb.AttributeProto{Name: "alpha", RefAttrName: "slope"}).step("y Identity h"))
	otherwise, err := proto.Marshal(fraction("slope", 0.5))
	must(t, err)
	leaky.ProtoReflect().SetUnknown(protowire.AppendBytes(protowire.AppendTag(nil, functionDefaults, protowire.BytesType), otherwise))
	block := function("Block", input().step("h my.Leaky x", &pb.AttributeProto{Name: "slope", RefAttrName: "s"}).step("y Add x h"))
	net, err := Decode(input(0, 2).step("h my.Block x", fraction("s", 3)).step("y my.Block h").bytes(leaky, block))
	must(t, err)
	agree(t, reference.Float64(net, []float64{1, -2}), []float64{4, -12}, 0)
}

func TestBadFunctions(t *testing.T) {
	doubling := []*pb.FunctionProto{function("F40", input().step("y Relu x"))}
	for i := range 40 {
		doubling = append(doubling, function(fmt.Sprint("F", i), input().step(fmt.Sprintf("h my.F%d x", i+1)).step(fmt.Sprintf("y my.F%d h", i+1))))
	}
	for phrase, functions := range map[string][]*pb.FunctionProto{
		`node "h" (Tanh) in node "y" (my.F0)`: {function("F0", input().step("h Tanh x").step("y Neg h"))},
		"call themselves":                     {function("F0", input().step("y my.F0 x"))},
		"far more nodes":                      doubling,
		`node "y" (my.F0): this operator`:     nil,
	} {
		_, err := Decode(input(0, 2).step("y my.F0 x").bytes(functions...))
		refused(t, err, phrase)
	}
}
