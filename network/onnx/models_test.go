package onnx

import (
	"strings"

	pb "github.com/advancedclimatesystems/gonnx/onnx"
	"google.golang.org/protobuf/proto"
)

// A model is built step by step. Its input is x and its output y.
type model struct{ *pb.GraphProto }

// input starts a model. A length of 0 is free.
func input(dims ...int64) model {
	return model{&pb.GraphProto{Output: batchOf("y", 1)}}.also("x", dims...)
}

// also adds an input.
func (m model) also(name string, dims ...int64) model {
	m.Input = append(m.Input, batchOf(name, 1)...)
	shape := m.Input[len(m.Input)-1].Type.GetTensorType().Shape
	shape.Dim = nil
	for _, dim := range dims {
		axis := &pb.TensorShapeProto_Dimension{}
		if dim > 0 {
			axis.Value = &pb.TensorShapeProto_Dimension_DimValue{DimValue: dim}
		}
		shape.Dim = append(shape.Dim, axis)
	}
	return m
}

func (m model) with(t *pb.TensorProto) model {
	m.Initializer = append(m.Initializer, t)
	return m
}

func (m model) floats(name string, values []float32, dims ...int) model {
	return m.with(tensorOf(name, pb.TensorProto_FLOAT, values, dims...))
}

func (m model) doubles(name string, values []float64, dims ...int) model {
	return m.with(tensorOf(name, pb.TensorProto_DOUBLE, values, dims...))
}

// typed returns a copy with another type of input and output.
func (m model) typed(kind pb.TensorProto_DataType) model {
	m.GraphProto = proto.Clone(m.GraphProto).(*pb.GraphProto)
	for _, tensor := range append(m.Input, m.Output...) {
		tensor.Type.GetTensorType().ElemType = int32(kind)
	}
	return m
}

func (m model) inFloat32() model { return m.typed(pb.TensorProto_FLOAT) }

func (m model) ints(name string, values ...int64) model {
	return m.with(&pb.TensorProto{Name: name, DataType: int32(pb.TensorProto_INT64), Dims: []int64{int64(len(values))}, Int64Data: values})
}

// step adds a node written as "outputs Op operands…", with commas between the outputs. It is named after them.
func (m model) step(text string, attributes ...*pb.AttributeProto) model {
	words := strings.Fields(text)
	dot := strings.LastIndex(words[1], ".")
	m.Node = append(m.Node, &pb.NodeProto{
		Name: words[0], Output: strings.Split(words[0], ","), Domain: words[1][:max(dot, 0)], OpType: words[1][dot+1:], Input: words[2:], Attribute: attributes,
	})
	return m
}

func (m model) outputs(names ...string) model {
	m.Output = nil
	for _, name := range names {
		m.Output = append(m.Output, batchOf(name, 1)...)
	}
	return m
}

func (m model) bytes(functions ...*pb.FunctionProto) []byte {
	data, err := proto.Marshal(&pb.ModelProto{IrVersion: irVersion, OpsetImport: []*pb.OperatorSetIdProto{{Version: opset}}, Graph: m.GraphProto, Functions: functions})
	if err != nil {
		panic(err)
	}
	return data
}

// weightNormed ends a model with one neuron, whose weights have the direction v and the length 3.
func weightNormed(m model, v []float32) model {
	return m.floats("v", v, len(v), 1).floats("g", []float32{3}).step("n ReduceL2 v", list("axes", 0)).step("u Div v n").step("w Mul u g").step("y MatMul x w")
}

func truth(name string, v byte) *pb.TensorProto {
	return &pb.TensorProto{Name: name, DataType: int32(pb.TensorProto_BOOL), RawData: []byte{v}}
}

func whole(name string, v int64) *pb.AttributeProto { return &pb.AttributeProto{Name: name, I: v} }
func fraction(name string, v float32) *pb.AttributeProto {
	return &pb.AttributeProto{Name: name, Type: pb.AttributeProto_FLOAT, F: v}
}
func list(name string, v ...int64) *pb.AttributeProto { return &pb.AttributeProto{Name: name, Ints: v} }

func sparse(dims []int64, indices *pb.TensorProto, values ...float64) *pb.AttributeProto {
	t := &pb.SparseTensorProto{Dims: dims, Indices: indices, Values: tensorOf("", pb.TensorProto_DOUBLE, values, len(values))}
	return &pb.AttributeProto{Name: "sparse_value", SparseTensor: t}
}

func indices(values []int64, dims ...int) *pb.TensorProto {
	return tensorOf("", pb.TensorProto_INT64, values, dims...)
}
