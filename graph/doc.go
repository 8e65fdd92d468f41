// Package graph lowers a network, its error and its loss to a Gorgonia expression graph.
//
// The graph is the only way into the engine. Its ops also run on Gorgonia's own
// tape machine, in float64 and with the engine's bits, so a network can be part
// of any other graph, and gorgonia.Grad differentiates through them.
//
// [Dense] lowers a network to Gorgonia's stock ops instead, and [Network] reads a graph of those back.
package graph

import _ "go4.org/unsafe/assume-no-moving-gc" // Gorgonia's own version of it panics at start under current Go
