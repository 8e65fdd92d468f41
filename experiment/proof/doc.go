// Package proof bounds a network's sup error from its weights alone.
//
// It is affine arithmetic with branch and bound. On a region of the set, the neurons
// are enclosed by affine forms in shared noise symbols, which together make a zonotope,
// and each by an interval too. The target is enclosed by its Taylor form of the second order. The region
// with the largest bound is split, along one of the network's kinks where that helps,
// until the bound is within 1% of the error at a point.
// All rounding is accounted for, so the bound is true whenever the search stops.
//
// docs/proof.md says what the proof assumes and how far it reaches.
package proof
