package main

import (
	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu/engine"
)

func devicesCommand() *cobra.Command {
	cmd := newCommand("devices", "List what can run here, and why not", "  evalgpu devices", takes())
	out := addOutputFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		devices := engine.Devices()
		return out.print(map[string]any{"devices": devices}, func(page *page) {
			for _, d := range devices {
				state := "not usable"
				if d.Usable {
					state = "usable"
				}
				page.row(d.ID, state, d.Detail)
			}
			page.paragraph("--device auto takes every usable GPU, or else the first CPU entry. Exact arithmetic runs on the CPU.")
		})
	}
	return cmd
}
