// The kernels of training, a module of their own so that inference does not wait for
// the driver to compile them. A step is two launches. kernels/step.go says what each
// operation does, and these give the same bits.
#include "common.cuh"

namespace train {

constexpr int ROWS = 4;       // that a thread sums at once
constexpr int THREADS = 256;  // in a block, at most
constexpr int LINE_BYTES = 64;

enum : i64 { LOAD, PRODUCT, GATHER, DOTS, RESIDUAL, LOSS };
enum : i64 { NONE, RELU, GATE };
enum : i64 { WEIGHTS, MEANS, SQUARES, GRADIENTS };

struct Matrix {
  i64 at, down, across;
  __device__ i64 operator()(i64 i, i64 j) const { return at + i * down + j * across; }
};

struct Step {
  i64 kind, finish, rows, columns, depth;
  Matrix a, b, c, start, gate, mirror;
};

template <class T> struct Rule { T keep, gain, keepSquare, gainSquare, rate, epsilon, tiny; };

// A Band is ROWS entries of a column of C. Past the last row it repeats that one.
template <class T> struct Band {
  i64 rows[ROWS], column;
  int count;
  T sums[ROWS];

  __device__ Band(const Step &s, i64 row, i64 column) : column(column), count(min(s.rows - row, (i64)ROWS)) {
    for (int r = 0; r < ROWS; r++) rows[r] = min(row + r, s.rows - 1);
  }

  __device__ void product(const Step &s, const T *memory) {
    constexpr int AHEAD = 64 / sizeof(T); // terms whose loads are in flight together
    const T *a[ROWS], *b = memory + s.b(0, column);
    for (int r = 0; r < ROWS; r++) a[r] = memory + s.a(rows[r], 0), sums[r] = memory[s.start(rows[r], column)];
    i64 left = s.depth;
    for (; left >= AHEAD; left -= AHEAD) terms<AHEAD>(s, a, b);
    for (; left > 0; left--) terms<1>(s, a, b);
  }

  template <int N> __device__ void terms(const Step &s, const T *(&a)[ROWS], const T *&b) {
    T as[N][ROWS], bs[N];
#pragma unroll
    for (int k = 0; k < N; k++) {
      bs[k] = *b, b += s.b.down;
      for (int r = 0; r < ROWS; r++) as[k][r] = *a[r], a[r] += s.a.across;
    }
#pragma unroll
    for (int k = 0; k < N; k++)
      for (int r = 0; r < ROWS; r++) sums[r] = fma(as[k][r], bs[k], sums[r]);
  }

  __device__ void gather(const Step &s, const T *memory, const i64 *table) {
    for (int r = 0; r < ROWS; r++) sums[r] = memory[s.start(0, column)];
    for (i64 pair = table[s.b(0, column)], end = table[s.b(0, column + 1)]; pair < end; pair += 2)
      for (int r = 0; r < ROWS; r++) sums[r] = fma(memory[table[pair]], memory[table[pair + 1] + s.a(rows[r], 0)], sums[r]);
  }

  __device__ void dot(const Step &s, const T *memory, const i64 *table) {
    constexpr int LANES = LINE_BYTES / sizeof(T);
    const T *a = memory + table[s.b(0, column)], *b = memory + table[s.b(0, column) + 1];
    T lanes[LANES] = {};
    for (i64 k = 0; k < s.depth; k += LANES)
#pragma unroll
      for (int lane = 0; lane < LANES; lane++) lanes[lane] = fma(a[k + lane], b[k + lane], lanes[lane]);
#pragma unroll
    for (int half = LANES / 2; half > 0; half /= 2)
#pragma unroll
      for (int lane = 0; lane < LANES / 2; lane++)
        if (lane < half) lanes[lane] += lanes[lane + half];
    for (int r = 0; r < ROWS; r++) sums[r] = lanes[0];
  }

  __device__ void finish(const Step &s, T *memory) {
    for (int r = 0; r < ROWS; r++)
      if ((s.finish == RELU && sums[r] < 0) || (s.finish == GATE && !(memory[s.gate(rows[r], column)] > 0))) sums[r] = 0;
    for (int r = 0; r < ROWS; r++) memory[s.c(rows[r], column)] = sums[r];
  }

  __device__ void update(const Step &s, T *memory, i64 block, const Rule<T> rule) {
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      if (r >= count) break;
      T *w = memory + s.c(rows[r], column) - GRADIENTS * block;
      const T g = sums[r];
      T mean = fma(rule.keep, w[MEANS * block], rule.gain * g);
      T square = fma(rule.gainSquare * g, g, rule.keepSquare * w[SQUARES * block]);
      if (-rule.tiny < mean && mean < rule.tiny) mean = 0;
      if (square < rule.tiny) square = rule.tiny;
      const T root = sqrt(square), weight = fma(rule.rate, mean / (root + rule.epsilon), *w);
      w[WEIGHTS * block] = weight, w[MEANS * block] = mean, w[SQUARES * block] = square, w[GRADIENTS * block] = g;
      if (s.mirror.at) memory[s.mirror(rows[r], column)] = weight;
    }
  }
};

// A block takes ROWS points through the network and back, with a thread for each neuron.
template <class T> __device__ void per_point(T *memory, const i64 *table, const Step *steps, i64 count, const double *batch) {
  for (i64 i = 0; i < count; i++) {
    const Step s = steps[i];
    for (i64 column = threadIdx.x; column < s.columns; column += blockDim.x) {
      Band<T> band(s, (i64)blockIdx.x * ROWS, column);
      if (s.kind == PRODUCT) band.product(s, memory);
      else if (s.kind == GATHER) band.gather(s, memory, table);
      else
        for (int r = 0; r < ROWS; r++) {
          const i64 row = band.rows[r];
          band.sums[r] = s.kind == LOAD ? (T)batch[s.a(row, column)] : (memory[s.a(row, column)] - memory[s.b(row, column)]) * (T)(2.0 / s.depth);
        }
      band.finish(s, memory);
    }
    __syncthreads();
  }
}

template <class T> __device__ double mean_square(const Step &s, const T *memory) {
  double sum = 0;
  for (i64 j = 0; j < s.columns; j++)
#pragma unroll 16
    for (i64 i = 0; i < s.rows; i++) {
      const double residual = (T)(memory[s.a(i, j)] - memory[s.b(i, j)]);
      sum = fma(residual, residual, sum);
    }
  return sum / (s.rows * s.columns);
}

// A Part is the bands of one step that a block does, counted along the rows from first.
struct Part { i64 step, first; };

// A thread sums a band of gradients over the points, and updates its weights.
template <class T>
__device__ void gradients(T *memory, const i64 *table, const Step *steps, const Part *parts, i64 block, const Rule<T> *rule, double *loss) {
  const Step s = steps[parts[blockIdx.x].step];
  if (s.kind == LOSS) {
    if (threadIdx.x == 0) *loss = mean_square(s, memory);
    return;
  }
  const i64 index = parts[blockIdx.x].first + threadIdx.x, row = index / s.columns * ROWS;
  if (row >= s.rows) return;
  Band<T> band(s, row, index % s.columns);
  if (s.kind == PRODUCT) band.product(s, memory);
  else band.dot(s, memory, table);
  band.update(s, memory, block, *rule);
}

} // namespace train

#define TRAIN_KERNELS(suffix, T)                                                                                    \
  extern "C" __global__ void __launch_bounds__(train::THREADS, 1)                                                   \
      per_point_##suffix(T *memory, const i64 *table, const train::Step *steps, i64 count, const double *batch) {   \
    train::per_point(memory, table, steps, count, batch);                                                           \
  }                                                                                                                 \
  extern "C" __global__ void __launch_bounds__(train::THREADS, 1)                                                   \
      gradients_##suffix(T *memory, const i64 *table, const train::Step *steps, const train::Part *parts,           \
                         i64 block, const train::Rule<T> *rule, double *loss) {                                     \
    train::gradients(memory, table, steps, parts, block, rule, loss);                                               \
  }

TRAIN_KERNELS(float32, float)
TRAIN_KERNELS(float64, double)
