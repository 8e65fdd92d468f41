// Package netfile loads and saves a network in the format that its file's name
// asks for: ONNX if it ends in .onnx, and otherwise safetensors.
package netfile

import (
	"path/filepath"
	"strings"

	"github.com/evalgpu/evalgpu/network"
	"github.com/evalgpu/evalgpu/network/onnx"
)

// Load reads a network.
func Load(path string) (*network.Network, error) {
	if hasExtension(path, ".onnx") {
		return onnx.Load(path)
	}
	return network.Load(path)
}

// Save writes a network, whole or not at all.
func Save(path string, net *network.Network) error {
	if hasExtension(path, ".onnx") {
		return onnx.Save(path, net)
	}
	return net.Save(path)
}

// NamesFormat reports whether path ends in .safetensors or .onnx.
func NamesFormat(path string) bool {
	return hasExtension(path, ".safetensors") || hasExtension(path, ".onnx")
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}
