//go:build gpu

package cuda

import (
	"unsafe"

	"gorgonia.org/cu"
)

// An arena is device memory, handed out from its front.
type arena struct {
	next uint64
	left int
}

const alignment = 256

func aligned(bytes int) int { return (bytes + alignment - 1) / alignment * alignment }

// take leaves left negative if there was no room.
func (a *arena) take(bytes int) uint64 {
	at := a.next
	a.next, a.left = a.next+uint64(aligned(bytes)), a.left-aligned(bytes)
	return at
}

func bytesOf[T any](values []T) int { return len(values) * int(unsafe.Sizeof(values[0])) }

// upload copies values to the arena, ahead of whatever is queued next.
func upload[T any](q *queue, a *arena, values []T) uint64 {
	at := a.take(bytesOf(values))
	if a.left < 0 && q.err == nil {
		q.err = cu.OutOfMemory
	}
	if q.err == nil && len(values) > 0 {
		// The driver has read unpinned memory by the time this call returns.
		q.err = cu.MemcpyHtoDAsync(cu.DevicePtr(at), unsafe.Pointer(&values[0]), int64(bytesOf(values)), q.stream)
	}
	return at
}
