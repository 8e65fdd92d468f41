#pragma once

typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

constexpr int WARP = 32;

#ifdef __CUDACC__ // the tests' stand-in driver has its own
#define DYNAMIC_SHARED(name) extern __shared__ __align__(16) char name[]
#endif
