//go:build gpu

package cuda

import (
	"fmt"

	"github.com/evalgpu/evalgpu/engine/internal/program"
	kernels "github.com/evalgpu/evalgpu/kernels/cuda"
)

// A layout is a program assembled for one of the tape kernels.
type layout struct {
	*program.Image
	kernel string
	// tilePoints is the number of points that a block takes at a time.
	tilePoints int
	// shared says that a tile lies in shared memory, and not in global scratch.
	shared bool
}

const (
	// window is the number of instructions that a team fetches at once.
	window           = kernels.Warp
	instructionBytes = 16
	// blockOverhead is the shared memory that the driver keeps back for each block.
	blockOverhead = 1 << 10
)

// layOut tries a few shapes of block, and takes the one that keeps the most points
// in flight on a processor for the time that a tile takes.
func (d *device) layOut(p *program.Program) (best layout, err error) {
	fastest := 0.0
	for _, laneBytes := range []int{16, 8} {
		for teams := kernels.MaxTeams; teams >= 4; teams /= 2 {
			// Registers allow a processor MaxTeams warps, so the fewer teams, the more blocks.
			blocks := kernels.MaxTeams / teams
			l, err := assemble(p, laneBytes, teams, d.processorShared/blocks/2, true)
			if err != nil {
				return l, err
			}
			blocks = min(blocks, d.processorShared/(l.sharedBytes()+blockOverhead))
			if speed := float64(blocks*l.tilePoints) / float64(l.Span); l.sharedBytes() <= d.blockShared && speed > fastest {
				best, fastest = l, speed
			}
		}
	}
	if fastest == 0 {
		return assemble(p, 16, kernels.MaxTeams/2, d.blockShared, false)
	}
	return best, nil
}

func assemble(p *program.Program, laneBytes, teams, tileBytes int, shared bool) (layout, error) {
	slot := laneBytes * kernels.Warp
	image, err := p.Assemble(program.Machine{SlotBytes: slot, Teams: teams, Slots: max(1, tileBytes/slot), ScanBytes: func(int) int { return 2 * slot }})
	size, home := p.Arithmetic.Bytes(), "global"
	if shared {
		home = "shared"
	}
	return layout{image, fmt.Sprintf("tape_float%d_%d_%s", 8*size, laneBytes, home), slot / size, shared}, err
}

// sharedBytes is the shared memory of a block: its tile, and each team's window on its tape.
func (l layout) sharedBytes() int {
	bytes := len(l.Starts) * window * instructionBytes
	if l.shared {
		bytes += l.TileBytes
	}
	return bytes
}
