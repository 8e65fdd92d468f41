package main

import (
	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/network"
)

func convertCommand() *cobra.Command {
	cmd := newCommand("convert IN OUT", "Convert a network between .safetensors and .onnx",
		`  evalgpu convert wave.safetensors wave.onnx
  evalgpu convert my_model.onnx my_model.safetensors`, takes("a network", "the file to write"))
	out := addOutputFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		net, err := evalgpu.Convert(args[0], args[1])
		if err != nil {
			return err
		}
		size, own := net.Size(), net.ModelSize()
		return out.print(map[string]any{"network": size, "model_size": own, "outputs": net.Outputs()}, func(page *page) {
			if own != nil {
				page.row("Model", "width "+numeral.Whole(own.Width)+", depth "+numeral.Whole(own.Depth)+", "+numeral.Plural(own.Parameters, "parameter"))
			}
			page.network(size, net.Outputs())
			page.paragraph("Saved to %s.", args[1])
		})
	}
	return cmd
}

func (p *page) network(size network.Size, outputs int) {
	p.row("Network", numeral.Plural(size.Inputs, "input")+", "+numeral.Plural(outputs, "output")+", width "+numeral.Whole(size.Width)+
		", depth "+numeral.Whole(size.Depth)+", "+numeral.Plural(size.Nonzeros, "nonzero weight"))
}
