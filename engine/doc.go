// Package engine compiles a network's graph and runs it: on CUDA, on the CPU's
// vector units, or in exact arithmetic.
//
// It sees weights and nothing else. A neuron is its bias, then one fused
// multiply-add for each weight in index order, so in a given precision the outputs
// are the same on every device, at any thread count, and wherever a point stands
// in its batch (0 equals −0).
//
// A [Trainer] compiles a loss and its gradients in the same way.
package engine
