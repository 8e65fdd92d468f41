// Nothing but fused multiply-adds on registers, to find the card's peak.
#pragma once
#include "common.cuh"

constexpr int SPIN_SUMS = 16;

template <class T> __device__ void spin(int rounds, double *unused) {
  const T x = T(1) / (rounds + threadIdx.x);
  T sums[SPIN_SUMS], total = 0;
  for (int i = 0; i < SPIN_SUMS; i++) sums[i] = i;
#pragma unroll 4
  for (int round = 0; round < rounds; round++)
    for (T &sum : sums) sum = fma(x, x, sum);
  for (T sum : sums) total += sum;
  if (total < 0) *unused = total; // never, but the compiler cannot know
}

extern "C" __global__ void spin_float64(i64 rounds, double *unused) { spin<double>(rounds, unused); }
extern "C" __global__ void spin_float32(i64 rounds, double *unused) { spin<float>(rounds, unused); }
