//go:build gpu

package cuda

import (
	"fmt"
	"os"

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

func (d *device) layOut(p *program.Program) (layout, error) {
	laneBytes, teams, home := 16, 8, "shared"
	fmt.Sscan(os.Getenv("SHAPE"), &laneBytes, &teams, &home)
	l, err := assemble(p, laneBytes, teams, home)
	if err == nil && l.shared && l.TileBytes > d.blockShared {
		return assemble(p, 16, teams, "global")
	}
	return l, err
}

func assemble(p *program.Program, laneBytes, teams int, home string) (layout, error) {
	slot := laneBytes * kernels.Warp
	image, err := p.Assemble(program.Machine{SlotBytes: slot, Teams: teams, ScanBytes: func(int) int { return 2 * slot }})
	size := p.Arithmetic.Bytes()
	return layout{image, fmt.Sprintf("tape_float%d_%d_%s", 8*size, laneBytes, home), slot / size, home == "shared"}, err
}
