// Package netfile loads and saves a network in the format that its file's name asks for.
package netfile

import "github.com/evalgpu/evalgpu/network"

// Load reads a network.
func Load(path string) (*network.Network, error) { return network.Load(path) }

// Save writes a network, whole or not at all.
func Save(path string, net *network.Network) error { return net.Save(path) }
