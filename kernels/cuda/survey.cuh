// What comes before and after the network when an error is measured on the device.
#pragma once
#include "formula.cuh"

// splitmix.At
__device__ inline u64 splitmix(u64 seed, u64 index) {
  u64 z = seed + (index + 1) * 0x9e3779b97f4a7c15ull;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
  z = (z ^ z >> 27) * 0x94d049bb133111ebull;
  return z ^ z >> 31;
}

// One coordinate of domain.Stratified.Unit: the axis's share of the bits of the
// position on the Z-order curve, and noise below them.
__device__ inline double unit_coordinate(u64 position, int axis, int axes, u64 noise) {
  u64 top = 0;
  int bits = 0;
  for (int bit = axis; bit < 64; bit += axes, bits++) top = top << 1 | (position >> (63 - bit) & 1);
  const u64 all = bits == 0 ? noise : bits == 64 ? top : top << (64 - bits) | noise >> bits;
  return (i64)(all >> 11) * 0x1p-53;
}

// make_points writes points first … first+n−1 to x[dim][n], and the target's values to f[n].
// registers is [register][thread].
extern "C" __global__ void make_points(u64 seed, u64 stretch, i64 first, i64 n, i64 axes, const Step *chart, i64 chartSteps,
                                       const int *chartOutputs, i64 dim, const Step *target, i64 targetSteps, i64 targetInputs,
                                       i64 targetOutput, double *registers, double *x, double *f) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  const Registers r = {registers + thread, threads};
  for (int i = thread; i < n; i += threads) {
    const u64 index = first + i;
    const u64 position = index * stretch + __umul64hi(splitmix(splitmix(seed, 0), index), stretch);
    for (int a = 0; a < axes; a++) r[a] = unit_coordinate(position, a, axes, splitmix(splitmix(seed, a + 1), index));
    interpret(chart, chartSteps, r);
    for (int a = 0; a < dim; a++) x[a * n + i] = r[chartOutputs[a]];
    for (int a = 0; a < targetInputs; a++) r[a] = x[a * n + i];
    interpret(target, targetSteps, r);
    f[i] = r[targetOutput];
  }
}

constexpr int CHUNK_POINTS = 1024, TALLY_THREADS = 128;

// backend.Tally
struct Tally {
  double max, squares, powers;
  i64 at;
};

__device__ inline double error_at(const double *y, const double *f, i64 i) {
  const double e = fabs(y[i] - f[i]);
  return e == e ? e : INFINITY;
}

// combine leaves the block's tallies, joined pairwise, in all[0], and returns that.
template <class Join> __device__ Tally combine(Tally *all, Tally mine, Join join) {
  __syncthreads();
  all[threadIdx.x] = mine;
  __syncthreads();
  for (u32 half = TALLY_THREADS / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) join(all[threadIdx.x], all[threadIdx.x + half]);
    __syncthreads();
  }
  return all[0];
}

// tally_errors is backend.Count, with a block of TALLY_THREADS for each chunk of y[n] and f[n].
extern "C" __global__ void tally_errors(const double *y, const double *f, i64 n, double p, Tally *out) {
  __shared__ Tally all[TALLY_THREADS];
  const i64 first = (i64)blockIdx.x * CHUNK_POINTS;
  const int count = min((i64)CHUNK_POINTS, n - first);
  Tally t = {0, 0, 0, 0};
  for (int i = threadIdx.x; i < count; i += TALLY_THREADS) {
    const double e = error_at(y, f, first + i);
    if (e > t.max) t.max = e, t.at = i;
  }
  t = combine(all, t, [](Tally &a, const Tally &b) {
    if (b.max > a.max || (b.max == a.max && b.at < a.at)) a = b;
  });
  if (t.max > 0 && t.max < INFINITY) {
    for (int i = threadIdx.x; i < count; i += TALLY_THREADS) {
      const double ratio = error_at(y, f, first + i) / t.max;
      t.squares += ratio * ratio;
      if (p != 0) t.powers += pow(ratio, p);
    }
  }
  t = combine(all, t, [](Tally &a, const Tally &b) { a.squares += b.squares, a.powers += b.powers; });
  if (threadIdx.x == 0) out[blockIdx.x] = t;
}
