package onnx

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	pb "github.com/advancedclimatesystems/gonnx/onnx"

	"github.com/evalgpu/evalgpu/internal/rewrite"
)

func listOf[T number](kind rewrite.Type, numbers []T) rewrite.Tensor {
	return rewrite.NewConstant(kind, converted[float64](numbers), len(numbers))
}

func constantNode(r *run, n node, _ []rewrite.Tensor) (t rewrite.Tensor, err error) {
	if len(n.Attribute) != 1 {
		return t, errors.New("it must have one value")
	}
	switch a := n.Attribute[0]; a.Name {
	case "value", "sparse_value":
		return r.read(source{a.T, a.SparseTensor})
	case "value_floats":
		t = listOf(rewrite.Float32, a.Floats)
	case "value_ints":
		t = listOf(rewrite.Whole, a.Ints)
	case "value_float":
		t = rewrite.NewConstant(rewrite.Float32, []float64{float64(a.F)})
	case "value_int":
		t = rewrite.NewConstant(rewrite.Whole, []float64{float64(a.I)})
	default:
		return t, fmt.Errorf("its %.80q is not a number", a.Name)
	}
	r.Stored(t)
	return t, nil
}

func constantOfShape(r *run, n node, in []rewrite.Tensor) (fill rewrite.Tensor, err error) {
	fill = rewrite.NewConstant(rewrite.Float32, []float64{0})
	if a := n.attribute("value"); a != nil {
		fill, err = r.readDense(a.T)
	}
	if err != nil || fill.Count() != 1 {
		return fill, cmp.Or(err, errors.New("it must have one value"))
	}
	return r.Expand(fill.Reshaped(), r.forPoints(n.list("", in[0])))
}

func (s *store) read(stored source) (t rewrite.Tensor, err error) {
	if stored.sparse != nil {
		t, err = s.readSparse(stored.sparse)
	} else {
		t, err = s.readDense(stored.dense)
	}
	s.Stored(t)
	return t, err
}

func (s *store) readDense(t *pb.TensorProto) (v rewrite.Tensor, err error) {
	v = rewrite.NewConstant(rewrite.Whole, nil, converted[int](t.GetDims())...)
	count, err := rewrite.CountOf(v.Dims)
	if err != nil {
		return v, err
	}
	switch kind := pb.TensorProto_DataType(t.GetDataType()); kind {
	case pb.TensorProto_FLOAT:
		v.Numbers, err = elements(s, t, t.FloatData, count)
		v.Type = rewrite.Float32
	case pb.TensorProto_DOUBLE:
		v.Numbers, err = elements(s, t, t.DoubleData, count)
		v.Type = rewrite.Float64
	case pb.TensorProto_INT32:
		v.Numbers, err = elements(s, t, t.Int32Data, count)
	case pb.TensorProto_INT64:
		v.Numbers, err = elements(s, t, t.Int64Data, count)
	case pb.TensorProto_BOOL:
		v.Numbers, err = elements(s, t, converted[uint8](t.Int32Data), count)
	default:
		err = fmt.Errorf("it is of type %v; export the model in float32 or float64", kind)
	}
	return v, err
}

// elements returns a tensor's numbers from wherever it keeps them: its typed list, its bytes, or a file.
func elements[T number](s *store, t *pb.TensorProto, list []T, count int) (numbers []float64, err error) {
	raw, width := t.RawData, binary.Size(T(0))
	if t.DataLocation == pb.TensorProto_EXTERNAL {
		if raw, err = s.readExternal(t.ExternalData, count*width); err != nil {
			return nil, err
		}
	}
	if len(list) != count && len(raw) != count*width {
		return nil, fmt.Errorf("it declares the shape %v, and holds %d numbers", t.Dims, len(list)+len(raw)/width)
	}
	if len(list) != count {
		list = make([]T, count)
		_, err = binary.Decode(raw, binary.LittleEndian, list)
	}
	return converted[float64](list), err
}

func (s *store) readSparse(t *pb.SparseTensorProto) (rewrite.Tensor, error) {
	v, errValues := s.readDense(t.Values)
	indices, errIndices := s.readDense(t.Indices)
	v.Dims = converted[int](t.Dims)
	count, errDims := rewrite.CountOf(v.Dims)
	if err := errors.Join(errValues, errIndices, errDims); err != nil {
		return v, err
	}
	if slices.ContainsFunc(v.Dims, func(dim int) bool { return dim > rewrite.MaxDim }) {
		return v, fmt.Errorf("it has the shape %v, and an axis is at most %d long", v.Dims, rewrite.MaxDim)
	}
	// An index is a position, or else a row of coordinates.
	dims := []int{count}
	if len(indices.Dims) == 2 {
		dims = v.Dims
	}
	if len(indices.Numbers) != len(v.Numbers)*len(dims) {
		return v, fmt.Errorf("it has %d values, and indices of shape %v", len(v.Numbers), indices.Dims)
	}
	v.Sparse, v.Positions = true, make([]int, len(v.Numbers))
	for i := range v.Positions {
		for a, index := range indices.Numbers[i*len(dims):][:len(dims)] {
			if !(index >= 0 && index < float64(dims[a])) {
				return v, fmt.Errorf("index %d is outside its shape %v", i, v.Dims)
			}
			v.Positions[i] = v.Positions[i]*dims[a] + int(index)
		}
		if i > 0 && v.Positions[i] <= v.Positions[i-1] {
			return v, errors.New("its indices do not ascend")
		}
	}
	return v, nil
}
