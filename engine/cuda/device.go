//go:build gpu

package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"gorgonia.org/cu"

	kernels "github.com/evalgpu/evalgpu/kernels/cuda"
)

// A device is a card's context with the kernels loaded. That takes up to a few
// seconds, so it is done once and lasts as long as the process.
type device struct {
	Card
	context                 cu.CUContext
	module                  cu.Module
	makePoints, tallyErrors cu.Function
	processors              int
	// The shared memory that one block can have, and that a processor has for all its blocks.
	blockShared, processorShared int
}

var (
	opening sync.Mutex
	opened  = map[int]*device{}
)

func openDevice(card Card) (*device, error) {
	opening.Lock()
	defer opening.Unlock()
	if d, ok := opened[card.Ordinal]; ok {
		return d, nil
	}
	handle, err := cu.GetDevice(card.Ordinal)
	d := &device{Card: card}
	if err == nil {
		d.context, err = handle.RetainPrimaryCtx()
	}
	if err != nil {
		return nil, fmt.Errorf("%s (%s): making a context: %w", card.ID(), card.Name, err)
	}
	if err := d.do("loading the kernels", func() error { return d.prepare(handle) }); err != nil {
		return nil, errors.Join(err, handle.ReleasePrimaryCtx())
	}
	opened[card.Ordinal] = d
	return d, nil
}

// cu does not name this attribute.
const maxSharedMemoryPerBlockOptIn cu.DeviceAttribute = 97

func (d *device) prepare(handle cu.Device) (err error) {
	if d.module, err = cu.LoadData(kernels.PTX); err != nil {
		return err
	}
	var errs [5]error
	d.makePoints, errs[0] = d.module.Function("make_points")
	d.tallyErrors, errs[1] = d.module.Function("tally_errors")
	d.processors, errs[2] = handle.Attribute(cu.MultiprocessorCount)
	d.blockShared, errs[3] = handle.Attribute(maxSharedMemoryPerBlockOptIn)
	d.processorShared, errs[4] = handle.Attribute(cu.MaxSharedMemoryPerMultiprocessor)
	return errors.Join(errs[:]...)
}

// do runs work with the device's context current. A context belongs to an OS thread.
func (d *device) do(doing string, work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := cu.SetCurrentContext(d.context)
	if err == nil {
		err = work()
	}
	if err != nil {
		return fmt.Errorf("%s (%s): %s: %w", d.ID(), d.Name, doing, err)
	}
	return nil
}

// A queue is a stream that remembers its first failure and skips what follows it.
type queue struct {
	stream cu.Stream
	err    error
}

func (q *queue) launch(kernel cu.Function, blocks, threads, sharedBytes int, arguments ...uint64) {
	if q.err != nil {
		return
	}
	pointers := make([]unsafe.Pointer, len(arguments))
	for i := range arguments {
		pointers[i] = unsafe.Pointer(&arguments[i])
	}
	q.err = kernel.Launch(blocks, 1, 1, threads, 1, 1, sharedBytes, q.stream, pointers)
}

// send and fetch copy in the background, so host must be pinned.
func (q *queue) send(to uint64, host []float64) {
	if q.err == nil {
		q.err = cu.MemcpyHtoDAsync(cu.DevicePtr(to), unsafe.Pointer(&host[0]), int64(8*len(host)), q.stream)
	}
}

func (q *queue) fetch(host []float64, from uint64) {
	if q.err == nil {
		q.err = cu.MemcpyDtoHAsync(unsafe.Pointer(&host[0]), cu.DevicePtr(from), int64(8*len(host)), q.stream)
	}
}

// wait returns when the stream is empty, with the first failure since the last wait.
func (q *queue) wait() error {
	err := q.stream.Synchronize()
	if q.err != nil {
		err, q.err = q.err, nil
	}
	return err
}
