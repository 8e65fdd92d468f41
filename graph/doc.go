// Package graph lowers a network and its error to a Gorgonia expression graph.
//
// The graph is the only way into the engine. Its ops also run on Gorgonia's own
// tape machine, in float64 and with the engine's bits, so a network can be part
// of any other graph.
package graph

// Gorgonia's own version of this module panics at start under current Go.
import _ "go4.org/unsafe/assume-no-moving-gc"
