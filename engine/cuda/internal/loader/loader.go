//go:build gpu

// Package loader opens the CUDA driver at run time on behalf of gorgonia.org/cu,
// and adds the calls that cu lacks.
package loader

/*
#cgo LDFLAGS: -ldl
#include <cuda.h>
const char *evalgpu_open(void);
CUresult evalgpu_init(void);
*/
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"gorgonia.org/cu"
)

var open = sync.OnceValue(func() error {
	runtime.LockOSThread() // dlerror's text belongs to the thread
	defer runtime.UnlockOSThread()
	if message := C.evalgpu_open(); message != nil {
		return fmt.Errorf("no NVIDIA driver was found (%s)", C.GoString(message))
	}
	return nil
})

// Init opens and starts the driver. No function of cu works before it has succeeded.
func Init() error {
	if err := open(); err != nil {
		return err
	}
	result := C.evalgpu_init()
	if result == C.CUDA_ERROR_NO_DEVICE {
		return errors.New("the NVIDIA driver finds no card; see nvidia-smi and CUDA_VISIBLE_DEVICES")
	}
	return check("starting the NVIDIA driver", result)
}

// AllowSharedMemory lets a kernel be launched with more than 48 KB of shared memory.
func AllowSharedMemory(kernel cu.Function, bytes int) error {
	handle := *(*C.CUfunction)(unsafe.Pointer(&kernel)) // cu.Function has this one field
	return check("asking for shared memory", C.cuFuncSetAttribute(handle, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, C.int(bytes)))
}

// AllocPinned returns host memory that copies can use while kernels run. Free it with cu.MemFreeHost.
func AllocPinned(numbers int) ([]float64, error) {
	var memory unsafe.Pointer
	if err := check("pinning host memory", C.cuMemAllocHost(&memory, C.size_t(8*numbers))); err != nil {
		return nil, err
	}
	return unsafe.Slice((*float64)(memory), numbers), nil
}

func check(doing string, result C.CUresult) error {
	if result == C.CUDA_SUCCESS {
		return nil
	}
	var text *C.char
	C.cuGetErrorString(result, &text)
	return fmt.Errorf("%s: %s (CUDA error %d)", doing, C.GoString(text), result)
}
