//go:build gpu

// Defines the driver's functions as jumps through a table that dlopen fills, so
// that the binary loads on a machine without a driver.
#include <cuda.h>
#include <dlfcn.h>

static CUresult missing(void) { return CUDA_ERROR_NOT_FOUND; }

#define TEXT(name) #name
#define X(name) JUMP(name)
#define JUMP(name)                                                                  \
  __attribute__((visibility("hidden"), used)) void *to_##name = (void *)missing;    \
  __asm__(".pushsection .text\n.globl " TEXT(name) "\n.hidden " TEXT(name) "\n"     \
          ".type " TEXT(name) ", @function\n" TEXT(name) ": jmp *to_" TEXT(name) "(%rip)\n.popsection");
#include "symbols.h"
#undef X

// cu calls cuInit as the process starts, and exits if it fails. So it gets this
// one, and evalgpu_init calls the driver's.
__attribute__((visibility("hidden"))) CUresult cuInit(unsigned flags) { return CUDA_SUCCESS; }

static CUresult (*driverInit)(unsigned);

const char *evalgpu_open(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL), *found;
  if (!driver) return dlerror();
#define X(name) FIND(name)
#define FIND(name) if ((found = dlsym(driver, TEXT(name)))) to_##name = found;
#include "symbols.h"
  driverInit = dlsym(driver, "cuInit");
  return driverInit ? 0 : dlerror();
}

CUresult evalgpu_init(void) { return driverInit(0); }
