package main

import (
	"path/filepath"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/split"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// checkSplit is check for eval, which runs in parts only with -o.
func (f *experimentFlags) checkSplit() error {
	switch extension := filepath.Ext(f.dir); {
	case extension == ".safetensors" || extension == ".onnx" || extension == ".json":
		return refusal.Errorf("eval's -o names a folder for the parts of a large run; save a network with 'evalgpu construct -o', and a report with --json")
	case f.dir == "" && f.cmd.Flags().Changed("parts"):
		return refusal.Errorf("--parts needs a folder for the results; name one with -o")
	}
	return f.check()
}

// runSplit completes the request e, which says where the network comes from, and runs it.
func (f *experimentFlags) runSplit(e *split.Eval, net *network.Network, p problem.Problem, o sup.Options) (err error) {
	e.Weights, e.Precision, e.Samples, e.Seed, e.P, e.Prove, e.ProofTime = net.Hash(), o.Engine.Precision, o.Samples, o.Seed, o.P, o.Prove, o.ProofTime
	if e.Problem, err = tasks.Pin(p); err != nil {
		return err
	}
	return f.run(e)
}
