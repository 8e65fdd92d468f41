package provenance

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// An Extent is what a network remembers of the points that it was made from.
type Extent struct {
	// Lo and Hi are the corners of the box around them.
	Lo []float64 `json:"lo"`
	Hi []float64 `json:"hi"`
	// Checksums has four bytes for each point, if the network holds only at the points themselves.
	Checksums []byte `json:"checksums,omitempty"`
}

const (
	extentKey = "extent"
	// mostChecksums keeps the record well within a safetensors header's 100 MB.
	mostChecksums = 1 << 22
)

// rememberExtent records the box around the points that a network was made from, and
// with pointwise also the points themselves.
func rememberExtent(n *network.Network, points *domain.List, pointwise bool) error {
	cloud, err := domain.NewCloud("the network's points", points)
	if err != nil {
		return err
	}
	var e Extent
	for _, side := range cloud.Bounds() {
		e.Lo, e.Hi = append(e.Lo, side.Lo), append(e.Hi, side.Hi)
	}
	if pointwise && points.Len() <= mostChecksums {
		for x := range slices.Chunk(points.Coordinates, points.Dims) {
			e.Checksums = binary.LittleEndian.AppendUint32(e.Checksums, checksum(x))
		}
	}
	return record(n, extentKey, e)
}

// ExtentOf returns nil for a network that has no readable record of its points.
func ExtentOf(n *network.Network) *Extent {
	var e Extent
	if n == nil || json.Unmarshal([]byte(n.Meta[extentKey]), &e) != nil || len(e.Lo) != n.Inputs || len(e.Hi) != n.Inputs || len(e.Checksums)%4 != 0 {
		return nil
	}
	return &e
}

func (e *Extent) String() string {
	if e.Checksums == nil {
		return "the box around its table's points"
	}
	return "the points of its table"
}

// Box returns the box around the points.
func (e *Extent) Box() domain.Box {
	box := domain.PointBox(e.Lo)
	for a, hi := range e.Hi {
		box[a].Hi = hi
	}
	return box
}

// CountOutside returns the number of points that are outside the box or, if there are checksums, match none.
func (e *Extent) CountOutside(ctx context.Context, points *domain.List) (count int64, err error) {
	if e == nil || points.Validate() != nil || len(e.Lo) != points.Dims || len(e.Hi) != points.Dims {
		return 0, refusal.Errorf("the points and the extent must have one dimension")
	}
	box := e.Box()
	if len(e.Checksums) == 0 {
		count, _, err = domain.CountOutside(ctx, box, points)
		return count, err
	}
	known := make(map[uint32]bool, len(e.Checksums)/4)
	for sum := range slices.Chunk(e.Checksums, 4) {
		known[binary.LittleEndian.Uint32(sum)] = true
	}
	for i := 0; i < int(points.Len()) && ctx.Err() == nil; i++ {
		if x := points.Row(i); !box.Contains(x) || !known[checksum(x)] {
			count++
		}
	}
	return count, ctx.Err()
}

func checksum(x []float64) uint32 {
	bytes := make([]byte, 0, 8*len(x))
	for _, v := range x {
		bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(v+0)) // −0 + 0 is 0
	}
	return crc32.ChecksumIEEE(bytes)
}
