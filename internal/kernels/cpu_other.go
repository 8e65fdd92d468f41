//go:build !amd64 && !arm64

package kernels

func vectorCPUs() []CPU { return nil }

var vectorSteppers map[string][]any
