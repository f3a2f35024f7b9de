// The GPU as code without CUDA's headers sees it. A build without CUDA has only open_gpu, so
// callers of the rest test the macro PGK_CUDA.
#pragma once

#include <memory>
#include <string>

#include "runtime/context.h"
#include "runtime/error.h"

namespace pgk {

class Gpu;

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

// The job cannot have the memory that it needs on the card, but could run on the CPU.
class GpuOutOfMemory : public Error {
  using Error::Error;
};

// Opens the first visible GPU. Takes a quarter of a second. If it fails, it may be tried again.
GpuInfo open_gpu();

// Lends a stream and `memory` bytes to a job.
std::shared_ptr<Gpu> borrow_gpu(Context& context, size_t memory);
Context& context_of(Gpu& gpu);
double kernel_seconds(const Gpu& gpu);

// So that one template serves both devices.
inline Context& context_of(Context& context) { return context; }

// Of the memory that is kept between jobs, returns all but `bytes` to the driver.
void trim_gpu_memory(size_t bytes);
// Returns all of it, and the pinned buffers and streams that are kept beyond one job's.
void rest_gpu();

}  // namespace pgk
