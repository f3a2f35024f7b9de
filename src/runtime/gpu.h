// The GPU as code without CUDA's headers sees it.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "runtime/context.h"
#include "runtime/error.h"

namespace pgk {

class Gpu;

// Without it, only open_gpu is there to be linked.
constexpr bool kBuiltWithCuda = PGK_CUDA;

struct GpuInfo {
  bool usable = false;
  std::string name;
  size_t memory_bytes = 0;
  std::string detail;  // if it is not usable, why not
};

// After this, only a new process can use CUDA again.
class GpuFault : public Error {
  using Error::Error;
};

// The card is short of memory that the budget has: another program holds it.
class GpuOutOfMemory : public Error {
  using Error::Error;
};

// Opens the first visible GPU. Takes a quarter of a second; call it once.
GpuInfo open_gpu();

// Lends a stream and `memory` bytes to a job. Returns the time that its kernels took.
std::chrono::duration<double> with_gpu(Context& context, size_t memory,
                                       const std::function<void(Gpu&)>& job);

// Of the memory that is kept between jobs, returns all but `bytes` to the driver.
void trim_gpu_memory(size_t bytes);
// Returns all of it, and the pinned buffers and streams that are kept beyond one job's.
void rest_gpu();

}  // namespace pgk
