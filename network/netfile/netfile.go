// Package netfile loads and saves a network in the format that its file's name
// asks for: ONNX if it ends in .onnx, and otherwise safetensors.
package netfile

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/evalgpu/evalgpu/internal/atomicfile"
	"github.com/evalgpu/evalgpu/internal/filekind"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
	"github.com/evalgpu/evalgpu/network/onnx"
)

// Load reads a network.
func Load(path string) (*network.Network, error) {
	load := network.Load
	if hasExtension(path, ".onnx") {
		load = onnx.Load
	}
	net, err := load(path)
	if err == nil {
		return net, nil
	}
	if kind := kindOf(path); kind != nil {
		return nil, refusal.Errorf("%s: %w", path, kind.NotNetwork())
	}
	return nil, err
}

func kindOf(path string) *filekind.Kind {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	return cmp.Or(filekind.Of(file, info.Size()), filekind.Table(path))
}

// Save writes a network, whole or not at all. It replaces only a network, or an empty file.
func Save(path string, net *network.Network) error {
	if err := Check(path); err != nil {
		return err
	}
	if hasExtension(path, ".onnx") {
		return onnx.Save(path, net)
	}
	return net.Save(path)
}

// Check reports whether Save could write path, so that long work need not be done in vain.
func Check(path string) error {
	if err := atomicfile.Check(path); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		if _, err := Load(path); err != nil {
			return refusal.Errorf("a network would overwrite %s, which is not a network that can be read; name another file, or remove that one", path)
		}
	}
	return nil
}

// NamesFormat reports whether path ends in .safetensors or .onnx.
func NamesFormat(path string) bool {
	return hasExtension(path, ".safetensors") || hasExtension(path, ".onnx")
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}
