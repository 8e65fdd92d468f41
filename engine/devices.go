package engine

import (
	"fmt"
	"strings"

	"github.com/evalgpu/evalgpu/engine/cuda"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/kernels"
)

// A Device is somewhere that programs run, or could.
type Device struct {
	// ID is what Options.Device takes.
	ID     string `json:"id"`
	Usable bool   `json:"usable"`
	// Detail describes the device, or says why it is not usable.
	Detail string `json:"detail"`
	// Simulated is set for the tests' stand-in for a GPU.
	Simulated bool `json:"-"`
}

// Devices lists the GPUs, or why there are none, and then the CPU's instruction sets, fastest first.
func Devices() []Device {
	var devices []Device
	cards, err := cuda.Cards()
	if err != nil {
		devices = append(devices, Device{ID: "cuda", Detail: err.Error()})
	}
	for _, card := range cards {
		device := Device{card.ID(), true, card.Detail, card.Simulated()}
		if card.Unusable != nil {
			device.Usable, device.Detail = false, card.Unusable.Error()
		}
		devices = append(devices, device)
	}
	for _, set := range kernels.CPUs() {
		devices = append(devices, Device{ID: "cpu:" + set.Name, Usable: true, Detail: fmt.Sprintf("%d points to a tile in float64", set.SlotBytes/8)})
	}
	return devices
}

// A choice is some GPUs, or else an instruction set.
type choice struct {
	cards []cuda.Card
	set   kernels.CPU
	// noGPU is why "auto" fell back to the CPU.
	noGPU error
}

func choose(device string) (choice, error) {
	sets := kernels.CPUs()
	if device == "auto" {
		cards, err := usableCards("cuda")
		return choice{cards, sets[0], err}, nil
	}
	if device == "cuda" || strings.HasPrefix(device, "cuda:") {
		cards, err := usableCards(device)
		if err != nil {
			return choice{}, refusal.Errorf("cannot run on %s: %w", device, err)
		}
		return choice{cards: cards, set: sets[0]}, nil
	}
	ids := []string{"auto", "cpu", "cuda"}
	for _, set := range sets {
		if ids = append(ids, "cpu:"+set.Name); device == "cpu" || device == "cpu:"+set.Name {
			return choice{set: set}, nil
		}
	}
	return choice{}, refusal.Errorf("there is no device %q here; choose one of %s", device, strings.Join(ids, ", "))
}

// usableCards returns at least one card, or the reason why it cannot.
func usableCards(device string) ([]cuda.Card, error) {
	cards, err := cuda.Cards()
	if err != nil {
		return nil, err
	}
	why := fmt.Errorf("there is no such card; the last is cuda:%d", len(cards)-1)
	var usable []cuda.Card
	for _, card := range cards {
		switch {
		case device != "cuda" && device != card.ID():
		case card.Unusable != nil:
			why = card.Unusable
		default:
			usable = append(usable, card)
		}
	}
	if len(usable) == 0 {
		return nil, why
	}
	return usable, nil
}
