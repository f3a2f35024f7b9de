// CUB's algorithms for the whole device, within a job's memory.
#pragma once

#include "runtime/gpu.cuh"

namespace pgk {

// call(scratch, bytes, stream) is made twice: to learn how much scratch it needs, and to run.
// Give an algorithm an output apart from its input: in CUDA 12.0 to 12.6, selecting in place has a
// race. Only the merge sort works in place, since its scratch is its second buffer.
template <class Call>
void run_cub(Gpu& gpu, const Call& call) {
  size_t bytes = 0;
  check_cuda(call(nullptr, bytes, nullptr));
  const auto scratch = gpu.allocate<std::byte>(std::max<size_t>(bytes, 1));
  gpu.compute([&](cudaStream_t stream) { check_cuda(call(scratch.data(), bytes, stream)); });
}

}  // namespace pgk
