// Package proof bounds a network's sup error from its weights alone.
//
// It is branch and bound. On a region of the set, every neuron is enclosed by an
// affine form in the inputs and by an interval, and the target by its mean value
// form. The region with the largest bound is split, along one of the network's
// kinks where that helps, until the bound is within 1% of the error at a point.
// All rounding is accounted for, so the bound is true whenever the search stops.
//
// docs/proof.md says what the proof assumes and how far it reaches.
package proof
