// Enough of CUDA C to compile the kernels for the CPU, with a fibre for each thread.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <vector>

#define __global__
#define __device__
#define __noinline__
#define __launch_bounds__(...)
#define __align__(n) alignas(n)
#define __shared__ static thread_local
#define DYNAMIC_SHARED(name) char *name = block.shared

using std::fma;
using std::min;

template <class To, class From> To bits_as(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}
inline double __longlong_as_double(long long v) { return bits_as<double>(v); }
inline float __uint_as_float(unsigned v) { return bits_as<float>(v); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }

struct Index { unsigned x; };
static thread_local Index threadIdx, blockIdx, blockDim, gridDim;

// switch_stack saves the registers that a callee must keep, and goes on from another stack.
extern "C" void switch_stack(void **save, void *resume);
asm(".text\n.hidden switch_stack\nswitch_stack:\n"
    "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret\n");

struct Block {
  char *shared;
  const std::function<void()> *kernel;
  void *scheduler, **fibres; // a fibre is its stack pointer, and null once it has ended
  unsigned atWarpBarrier;    // threads of the running warp
  unsigned long long exchange[32];
};
static thread_local Block block;

inline void __syncthreads() { switch_stack(&block.fibres[threadIdx.x], block.scheduler); }

inline void __syncwarp() {
  block.atWarpBarrier++;
  __syncthreads();
}

template <class T> T __shfl_sync(unsigned, T mine, unsigned lane) {
  block.exchange[threadIdx.x % 32] = mine;
  __syncwarp();
  const T theirs = block.exchange[lane];
  __syncwarp();
  return theirs;
}

// run_warp runs a warp up to the block's next barrier. It fails if only some of its threads reach a warp's.
static bool run_warp(unsigned first, bool backward) {
  do {
    block.atWarpBarrier = 0;
    for (unsigned lane = 0; lane < 32; lane++) {
      threadIdx.x = first + (backward ? 31 - lane : lane);
      switch_stack(&block.scheduler, block.fibres[threadIdx.x]);
    }
  } while (block.atWarpBarrier == 32);
  return block.atWarpBarrier == 0;
}

static void fibre_main() {
  (*block.kernel)();
  void *unused;
  block.fibres[threadIdx.x] = nullptr;
  switch_stack(&unused, block.scheduler);
}

// run_grid runs the blocks one after another, and each thread up to its next barrier,
// in alternating order so that a missing barrier shows. It fails if some threads
// end while others wait, or if one writes past the shared memory.
static bool run_grid(unsigned blocks, unsigned threads, unsigned sharedBytes, const std::function<void()> &kernel) {
  constexpr size_t stackWords = 2056, guardBytes = 1024; // not a power of two, which would crowd the cache
  std::unique_ptr<void *[]> stacks(new void *[threads * stackWords]);
  std::vector<void *> fibres(threads);
  std::vector<char> shared;
  gridDim.x = blocks, blockDim.x = threads;
  for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
    shared.assign(sharedBytes + guardBytes, -1); // NaNs
    block = {shared.data(), &kernel, nullptr, fibres.data()};
    for (unsigned t = 0; t < threads; t++) {
      void **top = &stacks[(t + 1) * stackWords];
      top[-2] = (void *)fibre_main;
      fibres[t] = top - 8;
    }
    for (bool backward = blockIdx.x % 2; fibres[0]; backward = !backward) {
      for (unsigned t = 0; t < threads; t += 32)
        if (!run_warp(backward ? threads - 32 - t : t, backward)) return false;
      if (std::count(fibres.begin(), fibres.end(), nullptr) % threads != 0) return false;
    }
    if (std::count(shared.begin() + sharedBytes, shared.end(), -1) != guardBytes) return false;
  }
  return true;
}
