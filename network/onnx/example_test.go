package onnx_test

import (
	"fmt"
	"log"

	"github.com/evalgpu/evalgpu/network"
	"github.com/evalgpu/evalgpu/network/onnx"
)

// A weight comes back to its last bit.
func Example() {
	net := &network.Network{Inputs: 1, Layers: []network.Layer{
		{Start: []int32{0, 1}, Columns: []int32{0}, Weights: network.Floats(1 + 0x1p-40), Bias: network.Floats(0)},
	}}
	data, err := onnx.Encode(net)
	if err != nil {
		log.Fatal(err)
	}
	back, err := onnx.Decode(data)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%x\n", back.Layers[0].Weights.Values[0])
	// Output: 0x1.0000000001p+00
}
