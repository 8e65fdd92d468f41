// Samples of a set with a target's values, for measuring and for training, and the tally of the errors.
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

// Formulas are a set's chart and a target.
struct Formulas {
  const Step *chart, *target;
  const int *chartOutputs;
  i64 chartSteps, targetSteps, axes, dim, targetInputs, targetOutput;
};

// sample writes point index of a domain.Stratified to x[dim][stride], and returns the target's value there.
__device__ __noinline__ double sample(const Formulas &f, u64 seed, u64 stretch, u64 index, Registers r, double *x, i64 stride) {
  const u64 position = index * stretch + __umul64hi(splitmix(splitmix(seed, 0), index), stretch);
  for (int a = 0; a < f.axes; a++) r[a] = unit_coordinate(position, a, f.axes, splitmix(splitmix(seed, a + 1), index));
  interpret(f.chart, f.chartSteps, r);
  for (int a = 0; a < f.dim; a++) x[a * stride] = r[f.chartOutputs[a]];
  for (int a = 0; a < f.targetInputs; a++) r[a] = x[a * stride];
  interpret(f.target, f.targetSteps, r);
  return r[f.targetOutput];
}

// make_points writes points first … first+n−1 to x[dim][n], and the target's values to values[n].
// registers is [register][thread].
extern "C" __global__ void make_points(const Formulas *formulas, double *registers, u64 seed, u64 stretch, i64 first, i64 n, double *x, double *values) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < n; i += threads) values[i] = sample(*formulas, seed, stretch, first + i, {registers + thread, threads}, x + i, n);
}

// backend.Scale
struct Scale { double centre, spread; };

// make_batches is backend.Sampler.Fill for each of the seeds. It writes batches[steps][dim+1][n].
extern "C" __global__ void make_batches(const Formulas *formulas, double *registers, const u64 *seeds, u64 stretch, i64 steps, i64 n,
                                        const Scale *scales, double *batches) {
  const u32 thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  const i64 dim = formulas->dim;
  for (u32 i = thread; i < steps * n; i += threads) {
    const u32 step = i / (u32)n, index = i % (u32)n;
    double *x = batches + step * (dim + 1) * n + index;
    x[dim * n] = sample(*formulas, seeds[step], stretch, index, {registers + thread, threads}, x, n);
    for (int a = 0; a <= dim; a++) x[a * n] = (x[a * n] - scales[a].centre) / scales[a].spread;
  }
}

constexpr int CHUNK_POINTS = 1024, TALLY_THREADS = 128;

// backend.ChunkSum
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

// tally_errors is backend.SumChunk, with a block of TALLY_THREADS for each chunk of y[n] and f[n].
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
      if (p != 0) t.powers += reproducible::Pow(ratio, p);
    }
  }
  t = combine(all, t, [](Tally &a, const Tally &b) { a.squares += b.squares, a.powers += b.powers; });
  if (threadIdx.x == 0) out[blockIdx.x] = t;
}
