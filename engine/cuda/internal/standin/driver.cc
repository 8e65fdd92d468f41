// A stand-in for libcuda.so.1, for tests without a GPU. It runs the kernels' own
// source on the CPU, and holds its caller to the driver's rules: a current context,
// memory of that context, the shared-memory opt-in, and nothing done before a stream
// is waited for. It does not run the PTX, show races between blocks or say anything of speed.
//
// Tests steer it through the environment:
//   STANDIN_CARDS, STANDIN_VERSION, STANDIN_CAPABILITY, STANDIN_MEMORY (bytes)
//   STANDIN_FAIL_LAUNCH=n   the n-th launch from now is refused
//   STANDIN_LOSE_DEVICE=n   the n-th launch from now kills the device, until this is unset
//   STANDIN_CORRUPT=1       copies to the host get a wrong last bit
// Pinned memory and streams count as used memory, so that cuMemGetInfo shows any leak.
#include <cuda.h>
#include <dlfcn.h>

#include <map>
#include <mutex>
#include <string>

#include "cuda_on_cpu.h"
#include "kernels.cu"
#include "train.cu"

static long setting(const char *name, long otherwise) {
  const char *text = getenv(name);
  return text && *text ? atol(text) : otherwise;
}

constexpr int maxCards = 8, sharedOptIn = 227 << 10, guardBytes = 256;

struct CUctx_st {
  std::map<char *, size_t> allocations;
  long used, hostUsed;
};
struct CUstream_st {
  CUcontext context;
  std::vector<std::function<CUresult()>> queued;
};
struct CUfunc_st {
  std::function<std::function<void()>(void **)> bind;
  CUcontext context;
  int sharedLimit;
};
struct CUmod_st { std::string ptx; };

// A Countdown fires once, at the n-th call after its variable was set to n.
struct Countdown {
  const char *name;
  long armed = 0, calls = 0;
  bool fires() {
    if (long n = setting(name, 0); n != armed) armed = n, calls = 0;
    return armed && ++calls == armed;
  }
  bool fired() const { return armed && armed == setting(name, 0) && calls >= armed; }
};

static std::mutex lock;
static CUctx_st contexts[maxCards];
static std::map<void *, size_t> pinned;
static Countdown failLaunch{"STANDIN_FAIL_LAUNCH"}, loseDevice{"STANDIN_LOSE_DEVICE"};
static thread_local CUcontext current;

#define ENTER                                            \
  std::unique_lock<std::mutex> held(lock);               \
  if (!current) return CUDA_ERROR_INVALID_CONTEXT
#define REQUIRE(condition) \
  if (!(condition)) return CUDA_ERROR_INVALID_VALUE

static bool owned(CUdeviceptr at, size_t bytes) {
  auto after = current->allocations.upper_bound((char *)at);
  return after != current->allocations.begin() && (--after, (char *)at + bytes <= after->first + after->second);
}

static bool isPinned(const void *at) {
  auto after = pinned.upper_bound((void *)at);
  return after != pinned.begin() && (--after, (const char *)at < (char *)after->first + after->second);
}

template <class... Args, size_t... I> auto bindAll(void (*kernel)(Args...), void **values, std::index_sequence<I...>) {
  static_assert(((sizeof(Args) == 8) && ...), "cu passes 8 bytes for each parameter");
  return std::bind(kernel, *(Args *)values[I]...);
}

template <class... Args> auto binder(void (*kernel)(Args...)) {
  return [kernel](void **values) { return bindAll(kernel, values, std::index_sequence_for<Args...>()); };
}

CUresult cuInit(unsigned) { return setting("STANDIN_CARDS", 1) ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE; }
CUresult cuGetErrorString(CUresult, const char **text) { return *text = "stand-in error", CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int *v) { return *v = setting("STANDIN_VERSION", 12090), CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *n) { return *n = min<long>(maxCards, setting("STANDIN_CARDS", 1)), CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int n, CUdevice) { return strncpy(name, "stand-in, not a GPU", n), CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice) { return *bytes = setting("STANDIN_MEMORY", 1L << 32), CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { return *context = &contexts[device], CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return current = context, CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return *value = setting("STANDIN_CAPABILITY", 9), CUDA_SUCCESS;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return *value = 0, CUDA_SUCCESS;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return *value = 2, CUDA_SUCCESS;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return *value = sharedOptIn, CUDA_SUCCESS;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return *value = sharedOptIn + 1024, CUDA_SUCCESS;
  default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuModuleLoadData(CUmodule *module, const void *ptx) {
  ENTER;
  return *module = new CUmod_st{(const char *)ptx}, CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  ENTER;
  static std::map<std::pair<CUcontext, std::string>, CUfunc_st> functions;
  Dl_info self;
  dladdr((void *)make_points, &self);
  void *kernel = dlsym(dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD), name);
  if (!kernel || module->ptx.find(std::string(".entry ") + name + "(") == std::string::npos) return CUDA_ERROR_NOT_FOUND;
  auto [found, isNew] = functions.try_emplace({current, name}, CUfunc_st{nullptr, current, 48 << 10});
  *function = &found->second;
  if (!isNew) return CUDA_SUCCESS;
  if (kernel == make_points) (*function)->bind = binder(make_points);
  else if (kernel == tally_errors) (*function)->bind = binder(tally_errors);
  else if (kernel == spin_float32 || kernel == spin_float64) (*function)->bind = binder((decltype(&spin_float64))kernel);
  else if (kernel == per_point_float32 || kernel == per_point_float64) (*function)->bind = binder((decltype(&per_point_float64))kernel);
  else if (kernel == gradients_float32 || kernel == gradients_float64) (*function)->bind = binder((decltype(&gradients_float64))kernel);
  else (*function)->bind = binder((decltype(&tape_float64_16_shared))kernel);
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  ENTER;
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value <= sharedOptIn);
  return function->sharedLimit = value, CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  ENTER;
  cuDeviceTotalMem(total, 0);
  return *free = *total - current->used - current->hostUsed, CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *at, size_t bytes) {
  ENTER;
  if (current->used + (long)bytes > setting("STANDIN_MEMORY", 1L << 32)) return CUDA_ERROR_OUT_OF_MEMORY;
  char *memory = (char *)aligned_alloc(256, (bytes + guardBytes + 255) / 256 * 256);
  memset(memory + bytes, 0x5a, guardBytes);
  current->allocations[memory] = bytes, current->used += bytes;
  return *at = (CUdeviceptr)memory, CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr at) {
  ENTER;
  auto allocation = current->allocations.extract((char *)at);
  REQUIRE(allocation);
  char *guard = allocation.key() + allocation.mapped();
  const bool intact = std::count(guard, guard + guardBytes, 0x5a) == guardBytes;
  current->used -= allocation.mapped();
  free(allocation.key());
  return intact ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS;
}

CUresult cuMemAllocHost(void **at, size_t bytes) {
  ENTER;
  return pinned[*at = malloc(bytes)] = bytes, current->hostUsed += bytes, CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *at) {
  ENTER;
  auto allocation = pinned.extract(at);
  REQUIRE(allocation);
  return current->hostUsed -= allocation.mapped(), free(at), CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned) {
  ENTER;
  return *stream = new CUstream_st{current, {}}, current->hostUsed++, CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  ENTER;
  REQUIRE(stream->context == current);
  return delete stream, current->hostUsed--, CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER;
  REQUIRE(stream->context == current);
  auto queued = std::move(stream->queued);
  if (loseDevice.fired()) return CUDA_ERROR_LAUNCH_FAILED;
  held.unlock();
  for (auto &work : queued)
    if (CUresult result = work()) return result;
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  ENTER;
  REQUIRE(stream->context == current && owned(to, bytes));
  stream->queued.push_back([=] { return memset((void *)to, value, bytes), CUDA_SUCCESS; });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  ENTER;
  REQUIRE(stream->context == current && owned(to, bytes));
  std::string staged = isPinned(from) ? "" : std::string((const char *)from, bytes); // unpinned memory is read at once
  stream->queued.push_back([=] { return memcpy((void *)to, staged.empty() ? from : staged.data(), bytes), CUDA_SUCCESS; });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  ENTER;
  REQUIRE(stream->context == current && owned(from, bytes) && isPinned(to));
  const char flip = setting("STANDIN_CORRUPT", 0);
  stream->queued.push_back([=] { return memcpy(to, (void *)from, bytes), *(char *)to ^= flip, CUDA_SUCCESS; });
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                        unsigned sharedBytes, CUstream stream, void **values, void **) {
  ENTER;
  REQUIRE(stream->context == current && function->context == current);
  REQUIRE(blocks > 0 && threads > 0 && threads <= 1024 && threads % 32 == 0 && (int)sharedBytes <= function->sharedLimit);
  loseDevice.fires();
  if (failLaunch.fires()) return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  stream->queued.push_back([=, kernel = function->bind(values)] {
    return run_grid(blocks, threads, sharedBytes, kernel) ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS;
  });
  return CUDA_SUCCESS;
}
