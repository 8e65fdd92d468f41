// The CUDA kernels that run a network. Every parameter takes 8 bytes, as gorgonia.org/cu
// requires. Compile with -fmad=false: only the fma calls written here may fuse.
#include "tape.cuh"
#include "survey.cuh"
#include "spin.cuh"

// A kernel for each precision, width of tile (in bytes for each thread) and home of the tile.
// Shared memory has the tile, if that is its home, and then each team's window on its tape.
#define TAPE_KERNEL(name, T, laneBytes, shared)                                                    \
  extern "C" __global__ void __launch_bounds__((shared ? MAX_TEAMS : MAX_TEAMS / 2) * WARP, 1)     \
      name(const Instruction *code, const u64 *table, const u32 *starts, const u32 *outputSlots,   \
           i64 inputs, i64 outputs, i64 tileBytes, char *scratch, const double *x,                 \
           i64 pointStride, i64 axisStride, i64 n, double *y) {                                    \
    DYNAMIC_SHARED(memory);                                                                        \
    Tile<T, laneBytes> tile(shared ? memory : scratch + blockIdx.x * tileBytes);                   \
    run_tiles(tile, (Instruction *)(memory + (shared ? tileBytes : 0)),                            \
              code + starts[threadIdx.x / WARP], table, outputSlots, inputs, outputs, x,           \
              pointStride, axisStride, n, y);                                                      \
  }

TAPE_KERNEL(tape_float64_8_shared, double, 8, true)
TAPE_KERNEL(tape_float64_16_shared, double, 16, true)
TAPE_KERNEL(tape_float64_16_global, double, 16, false)
TAPE_KERNEL(tape_float32_8_shared, float, 8, true)
TAPE_KERNEL(tape_float32_16_shared, float, 16, true)
TAPE_KERNEL(tape_float32_16_global, float, 16, false)
