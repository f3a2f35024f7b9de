// The GPU as code without CUDA's headers sees it.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "runtime/error.h"
#include "runtime/job.h"

namespace pgk {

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

// For estimates: what any GPU job costs, and the rate of staged copies either way.
constexpr double kGpuCallSeconds = 150e-6;
constexpr double kBusBytesPerSecond = 20e9;
constexpr double kCopyBytesPerSecond = 6e9;  // one core

}  // namespace pgk
