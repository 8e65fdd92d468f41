package onnx

import (
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	pb "github.com/advancedclimatesystems/gonnx/onnx"
	"google.golang.org/protobuf/proto"

	"github.com/evalgpu/evalgpu/internal/atomicfile"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

const (
	irVersion, opset = 7, 13

	// A network's Meta and WordBits are kept under these keys of metadata_props.
	metaPrefix  = "evalgpu.meta."
	wordBitsKey = "evalgpu.word_bits"

	// maxFileBytes is protobuf's own limit.
	maxFileBytes = 1<<31 - 1
	// Up to this many entries all matrices are dense, which more tools read.
	smallEntries = 1 << 17
)

// Save writes the network as an ONNX model, whole or not at all. Its input is
// "x", of shape [batch, inputs], and its output "y", of shape [batch, outputs].
func Save(path string, net *network.Network) error {
	data, err := Encode(net)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Encode returns the bytes that [Save] writes. It refuses a network that float64 cannot run.
func Encode(net *network.Network) ([]byte, error) {
	if err := net.Validate(); err != nil {
		return nil, err
	}
	if !net.FitsFloat64() {
		return nil, refusal.Errorf("the network needs numbers of %d bits, and ONNX's longest type, float64, has %d; keep it as .safetensors, or construct it with `WordBits: %[2]d`",
			net.Size().Bits, network.Float64Bits)
	}
	model := &pb.ModelProto{
		IrVersion: irVersion, OpsetImport: []*pb.OperatorSetIdProto{{Version: opset}},
		ProducerName: "evalgpu", Graph: graphOf(net), MetadataProps: metadataOf(net),
	}
	if proto.Size(model) > maxFileBytes {
		return nil, refusal.Errorf("the network needs more than 2 GiB, the limit of an ONNX file; keep it as .safetensors")
	}
	return proto.Marshal(model)
}

func metadataOf(net *network.Network) (entries []*pb.StringStringEntryProto) {
	for _, key := range slices.Sorted(maps.Keys(net.Meta)) {
		entries = append(entries, &pb.StringStringEntryProto{Key: metaPrefix + key, Value: net.Meta[key]})
	}
	if net.WordBits > 0 {
		entries = append(entries, &pb.StringStringEntryProto{Key: wordBitsKey, Value: strconv.Itoa(net.WordBits)})
	}
	return entries
}

func graphOf(net *network.Network) *pb.GraphProto {
	g := &pb.GraphProto{Name: "network", Input: batchOf("x", net.Inputs), Output: batchOf("y", net.Outputs())}
	node := func(op, output string, inputs []string, attributes ...*pb.AttributeProto) string {
		g.Node = append(g.Node, &pb.NodeProto{Name: output, OpType: op, Input: inputs, Output: []string{output}, Attribute: attributes})
		return output
	}
	small := net.DenseEntries() <= smallEntries
	x, inputs := "x", net.Inputs
	for i, layer := range net.Layers {
		name := func(part string) string { return fmt.Sprintf("layers.%d.%s", i, part) }
		weights, bias := rounded(layer.Weights), rounded(layer.Bias)
		// A stored zero counts in the network's hash, and only the sparse form keeps it.
		if (small || inputs*layer.Outputs() <= 2*len(weights)) && !slices.Contains(weights, 0) {
			g.Initializer = append(g.Initializer, denseMatrix(name("weights"), layer, weights, inputs))
		} else { // ONNX's full checker takes a sparse Constant, but no sparse initializer
			node("Constant", name("weights"), nil, &pb.AttributeProto{
				Name: "sparse_value", Type: pb.AttributeProto_SPARSE_TENSOR, SparseTensor: sparseMatrix(name("weights"), layer, weights, inputs),
			})
		}
		g.Initializer = append(g.Initializer, tensorOf(name("bias"), pb.TensorProto_DOUBLE, bias, len(bias)))
		operands, transB := []string{x, name("weights"), name("bias")}, &pb.AttributeProto{Name: "transB", Type: pb.AttributeProto_INT, I: 1}
		if i == len(net.Layers)-1 {
			node("Gemm", "y", operands, transB)
		} else {
			x = node("Relu", name("relu"), []string{node("Gemm", name("gemm"), operands, transB)})
		}
		inputs = layer.Outputs()
	}
	return g
}

func rounded(n network.Numbers) []float64 {
	values := make([]float64, n.Len())
	for i := range values {
		values[i] = n.Float64(i)
	}
	return values
}

// positions returns where each of the layer's weights is in its dense matrix.
func positions(layer network.Layer, inputs int) []int64 {
	at := make([]int64, 0, len(layer.Columns))
	for row := range layer.Outputs() {
		for _, column := range layer.Columns[layer.Start[row]:layer.Start[row+1]] {
			at = append(at, int64(row)*int64(inputs)+int64(column))
		}
	}
	return at
}

func denseMatrix(name string, layer network.Layer, weights []float64, inputs int) *pb.TensorProto {
	dense := make([]float64, layer.Outputs()*inputs)
	for i, at := range positions(layer, inputs) {
		dense[at] = weights[i]
	}
	return tensorOf(name, pb.TensorProto_DOUBLE, dense, layer.Outputs(), inputs)
}

func sparseMatrix(name string, layer network.Layer, weights []float64, inputs int) *pb.SparseTensorProto {
	return &pb.SparseTensorProto{
		Dims:    []int64{int64(layer.Outputs()), int64(inputs)},
		Values:  tensorOf(name, pb.TensorProto_DOUBLE, weights, len(weights)),
		Indices: tensorOf(name+".indices", pb.TensorProto_INT64, positions(layer, inputs), len(weights)),
	}
}

func tensorOf[T float32 | float64 | int64](name string, kind pb.TensorProto_DataType, values []T, dims ...int) *pb.TensorProto {
	t := &pb.TensorProto{Name: name, DataType: int32(kind), Dims: converted[int64](dims)}
	t.RawData, _ = binary.Append(nil, binary.LittleEndian, values) // cannot fail on slices of numbers
	return t
}

func batchOf(name string, width int) []*pb.ValueInfoProto {
	shape := &pb.TensorShapeProto{Dim: []*pb.TensorShapeProto_Dimension{
		{Value: &pb.TensorShapeProto_Dimension_DimParam{DimParam: "batch"}},
		{Value: &pb.TensorShapeProto_Dimension_DimValue{DimValue: int64(width)}},
	}}
	kind := &pb.TypeProto_TensorType{TensorType: &pb.TypeProto_Tensor{ElemType: int32(pb.TensorProto_DOUBLE), Shape: shape}}
	return []*pb.ValueInfoProto{{Name: name, Type: &pb.TypeProto{Value: kind}}}
}
