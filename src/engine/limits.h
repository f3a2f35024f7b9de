// What the settings mean, and what the system allows.
#pragma once

#include "runtime/error.h"

namespace pgk::engine {

// Of the machine, or of the control group if that has less.
size_t host_memory_bytes();

// A setting of 0 leaves most of the host to PostgreSQL, and half of the GPU to others.
inline size_t memory_limit(size_t setting) {
  return setting > 0 ? setting : host_memory_bytes() / 4;
}
inline size_t gpu_memory_limit(size_t setting, size_t card_bytes) {
  return setting > 0 ? setting : card_bytes / 2;
}

// A setting of 0 keeps within the control group's quota, past which all of the server is throttled.
size_t thread_limit(size_t setting);

// Lets this process open as many descriptors as it may, and returns how many that is.
size_t raise_descriptor_limit();

constexpr const char* kMaxMemory = "pg_kernels.max_memory";
constexpr const char* kMaxGpuMemory = "pg_kernels.max_gpu_memory";

Error over_limit(const char* setting, size_t needed, size_t limit);

}  // namespace pgk::engine
