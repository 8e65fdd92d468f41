package onnx

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	pb "github.com/advancedclimatesystems/gonnx/onnx"
	"google.golang.org/protobuf/proto"

	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/rewrite"
	"github.com/evalgpu/evalgpu/network"
)

// Load reads an ONNX model. External data must lie in the model's own folder.
// The network's inputs and outputs are those of one point, tensor after tensor and in row-major order.
func Load(path string) (*network.Network, error) {
	info, err := os.Stat(path)
	if err == nil && info.Size() > maxFileBytes {
		return nil, refusal.Errorf("%s is larger than 2 GiB, the limit of an ONNX file", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, refusal.Errorf("reading the network: %w", err)
	}
	net, err := decode(data, filepath.Dir(path))
	if err != nil {
		return nil, refusal.Errorf("%s: %w", path, err)
	}
	return net, nil
}

// Decode is [Load] for a file's bytes. It refuses a model with external data.
func Decode(data []byte) (*network.Network, error) {
	net, err := decode(data, "")
	if err != nil {
		return nil, refusal.Errorf("%w", err)
	}
	return net, nil
}

func decode(data []byte, folder string) (*network.Network, error) {
	var model pb.ModelProto
	if err := proto.Unmarshal(data, &model); err != nil || model.Graph == nil || model.IrVersion >= 3 && len(model.OpsetImport) == 0 {
		return nil, errors.New("it is truncated, or not an ONNX model; copy or export it again")
	}
	g, err := newGraph(&model)
	if err != nil {
		return nil, err
	}
	// Where a point must be repeated to fit a constant, another reading is likelier to be right.
	for _, repeat := range []bool{false, true} {
		var failures []error
		for _, point := range g.readings() {
			newRun := func(points int) *run {
				s := &store{Builder: rewrite.New(len(data)), folder: folder}
				s.Repeat = repeat
				return g.newRun(point, s, points)
			}
			net, err := newRun(1).network()
			if err == nil {
				err = newRun(2).checkBatch(net)
			}
			if err == nil {
				return net, readMetadata(net, model.MetadataProps)
			}
			failures = append(failures, err)
		}
		err = failures[0]
		if !errors.Is(errors.Join(failures...), rewrite.ErrRepeats) {
			break
		}
	}
	return nil, err
}

func readMetadata(net *network.Network, entries []*pb.StringStringEntryProto) (err error) {
	net.Meta = map[string]string{}
	for _, entry := range entries {
		if key, ok := strings.CutPrefix(entry.Key, metaPrefix); ok {
			net.Meta[key] = entry.Value
		} else if entry.Key == wordBitsKey {
			if net.WordBits, err = strconv.Atoi(entry.Value); err != nil || net.WordBits < 1 {
				return fmt.Errorf("its metadata has %s = %q, which is not a positive whole number", entry.Key, entry.Value)
			}
		}
	}
	return nil
}
