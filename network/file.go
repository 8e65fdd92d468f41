package network

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"strconv"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/evalgpu/evalgpu/internal/atomicfile"
	"github.com/evalgpu/evalgpu/internal/filekind"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

const (
	formatName    = "evalgpu-network"
	formatVersion = 1

	maxFileBytes = 4 << 30
)

// Save writes the network as a safetensors file, whole or not at all.
func (n *Network) Save(path string) error { return atomicfile.Write(path, n.Write) }

// Write writes the network in safetensors form.
func (n *Network) Write(w io.Writer) error {
	if err := n.Validate(); err != nil {
		return err
	}
	meta := map[string]string{}
	maps.Copy(meta, n.Meta)
	meta["format"] = formatName
	meta["version"] = strconv.Itoa(formatVersion)
	meta["inputs"] = strconv.Itoa(n.Inputs)
	delete(meta, "word_bits")
	if n.WordBits > 0 {
		meta["word_bits"] = strconv.Itoa(n.WordBits)
	}
	tensors := map[string]tensor{}
	for i, layer := range n.Layers {
		for part, t := range layer.tensors() {
			tensors[tensorName(i, partNames[part])] = t
		}
	}
	return safetensors.SerializeToWriter(tensors, meta, w)
}

// Hash identifies the weights, and nothing else.
func (n *Network) Hash() string {
	if n == nil {
		return ""
	}
	hash := sha256.New()
	fmt.Fprintln(hash, n.Inputs)
	for _, layer := range n.Layers {
		for _, t := range layer.tensors() {
			fmt.Fprintln(hash, t.DataLen())
			hash.Write(t.data)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Load reads a network file and validates it.
func Load(path string) (*Network, error) {
	info, err := os.Stat(path)
	if err == nil && info.Size() > maxFileBytes {
		return nil, refusal.Errorf("%s is larger than %d GiB, the limit for a network file", path, maxFileBytes>>30)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, refusal.Errorf("reading the network: %w", err)
	}
	n, err := Decode(data)
	if err != nil {
		return nil, refusal.Errorf("%s: %w", path, err)
	}
	return n, nil
}

// Decode is Load for a file's bytes.
func Decode(data []byte) (*Network, error) {
	headerBytes, header, err := safetensors.ReadMetadata(data)
	if err != nil {
		return nil, refusal.Errorf("it is truncated, or not a safetensors file (%w); copy or construct it again", err)
	}
	for name := range header.Tensors() {
		if header.Metadata()["format"] != formatName && strings.HasSuffix(name, "weight") {
			return nil, refusal.Errorf("it is a state_dict, which has a model's weights but not its layers; %s", filekind.ExportStateDict)
		}
	}
	n, err := fromMetadata(header.Metadata())
	if err != nil {
		return nil, err
	}
	file := unread{header.Tensors(), data[8+headerBytes:]}
	for i := 0; len(file.tensors) > 0; i++ {
		layer, err := file.layer(i)
		if err != nil {
			return nil, err
		}
		n.Layers = append(n.Layers, layer)
	}
	if err := n.Validate(); err != nil {
		return nil, err
	}
	return n, nil
}

func fromMetadata(meta map[string]string) (*Network, error) {
	if meta["format"] != formatName {
		return nil, refusal.Errorf("it is a safetensors file but not a network: its metadata lacks format = %s; if it has the weights of a model, export that model as .onnx", formatName)
	}
	number := func(key string) int {
		v, _ := strconv.Atoi(meta[key]) // 0 stands for anything unreadable
		return v
	}
	if number("version") > formatVersion {
		return nil, refusal.Errorf("it has format version %s, and this evalgpu reads up to %d; use a newer evalgpu", meta["version"], formatVersion)
	}
	for _, key := range []string{"version", "inputs", "word_bits"} {
		if _, given := meta[key]; number(key) < 1 && (given || key != "word_bits") {
			return nil, refusal.Errorf("its metadata has %s = %q, which is not a positive whole number", key, meta[key])
		}
	}
	n := &Network{Inputs: number("inputs"), WordBits: number("word_bits"), Meta: meta}
	for _, key := range []string{"format", "version", "inputs", "word_bits"} {
		delete(n.Meta, key)
	}
	return n, nil
}

var partNames = [4]string{"indptr", "indices", "weights", "bias"}

func tensorName(layer int, part string) string { return fmt.Sprintf("layers.%d.%s", layer, part) }

// tensor implements safetensors.View.
type tensor struct {
	dtype safetensors.DType
	shape []uint64
	data  []byte
}

func (t tensor) DType() safetensors.DType { return t.dtype }
func (t tensor) Shape() []uint64          { return t.shape }
func (t tensor) Data() []byte             { return t.data }
func (t tensor) DataLen() uint64          { return uint64(len(t.data)) }

// tensors returns the layer's parts in the order of partNames.
func (l Layer) tensors() [4]tensor {
	encode := func(dtype safetensors.DType, values any, rows, limbs int) tensor {
		data, _ := binary.Append(nil, binary.LittleEndian, values) // cannot fail on slices of numbers
		shape := []uint64{uint64(rows)}
		if limbs > 1 {
			shape = append(shape, uint64(limbs))
		}
		return tensor{dtype, shape, data}
	}
	return [4]tensor{
		encode(safetensors.I32, l.Start, len(l.Start), 1),
		encode(safetensors.I32, l.Columns, len(l.Columns), 1),
		encode(safetensors.F64, l.Weights.Values, l.Weights.Len(), l.Weights.Limbs),
		encode(safetensors.F64, l.Bias.Values, l.Bias.Len(), l.Bias.Limbs),
	}
}

// unread holds the tensors of a file that no layer has taken yet.
type unread struct {
	tensors map[string]*safetensors.TensorInfo
	data    []byte
}

func (u unread) layer(i int) (layer Layer, err error) {
	if layer.Start, _, err = take[int32](u, tensorName(i, "indptr"), safetensors.I32, 1); err != nil {
		return layer, err
	}
	if layer.Columns, _, err = take[int32](u, tensorName(i, "indices"), safetensors.I32, 1); err != nil {
		return layer, err
	}
	if layer.Weights.Values, layer.Weights.Limbs, err = take[float64](u, tensorName(i, "weights"), safetensors.F64, 2); err != nil {
		return layer, err
	}
	layer.Bias.Values, layer.Bias.Limbs, err = take[float64](u, tensorName(i, "bias"), safetensors.F64, 2)
	return layer, err
}

func take[T int32 | float64](u unread, name string, dtype safetensors.DType, maxRank int) (values []T, limbs int, err error) {
	info, ok := u.tensors[name]
	if !ok {
		return nil, 0, refusal.Errorf("it lacks the tensor %s, yet has %d tensors that belong to no earlier layer", name, len(u.tensors))
	}
	delete(u.tensors, name)
	if info.DType != dtype || len(info.Shape) < 1 || len(info.Shape) > maxRank {
		return nil, 0, refusal.Errorf("the tensor %s is %v of shape %v, and should be a list of %v", name, info.DType, info.Shape, dtype)
	}
	start, end := info.DataOffsets[0], info.DataOffsets[1]
	if end > uint64(len(u.data)) {
		return nil, 0, refusal.Errorf("the tensor %s lies past the end of the file", name)
	}
	values = make([]T, (end-start)/dtype.Size())
	limbs = 1
	if len(info.Shape) == 2 && len(values) > 0 {
		limbs = int(info.Shape[1])
	}
	_, err = binary.Decode(u.data[start:end], binary.LittleEndian, values)
	return values, limbs, err
}
