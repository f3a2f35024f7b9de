// One job's stream, memory and copies on the GPU.
#pragma once

#include <cuda_runtime.h>

#include <chrono>
#include <memory>
#include <span>

#include "runtime/column.h"
#include "runtime/gpu.h"

namespace pgk {

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = ~0U;
constexpr int kBlockThreads = 256;

// Throws unless `status` is success.
void check_cuda(cudaError_t status);

// An array in the GPU's memory. It must not outlive its Gpu.
template <class T>
class DeviceArray : public std::span<T> {
 public:
  DeviceArray() = default;
  DeviceArray(std::shared_ptr<void> memory, size_t count)
      : std::span<T>(static_cast<T*>(memory.get()), count), memory_(std::move(memory)) {}

  std::span<T> view() const { return *this; }

 private:
  std::shared_ptr<void> memory_;
};

struct DeviceColumn {
  DeviceArray<uint8_t> bytes;
  DeviceArray<Slice> slices;
  uint32_t width;

  Column view() const { return {bytes, slices, width}; }
};

// A stream, and the events that time it.
struct GpuLane;

class Gpu {
 public:
  Gpu(Context& context, size_t memory);
  ~Gpu();
  Gpu(const Gpu&) = delete;

  template <class T>
  DeviceArray<T> allocate(size_t count) {
    return {allocate_bytes(count * sizeof(T)), count};
  }

  template <class T>
  void fill(std::span<T> array, int byte) {
    check_cuda(cudaMemsetAsync(array.data(), byte, array.size_bytes(), stream_));
  }

  // The host's memory is free for reuse when these return.
  template <class T>
  void upload(std::span<T> from, std::remove_const_t<T>* to) {
    upload_bytes(std::as_bytes(from), to);
  }
  template <class T>
  auto upload(std::span<T> from) {
    auto array = allocate<std::remove_const_t<T>>(from.size());
    upload(from, array.data());
    return array;
  }
  DeviceColumn upload(const Column& column) {
    return {upload(column.bytes), upload(column.slices), column.width};
  }

  // Waits for everything launched before it.
  template <class T>
  void download(const T* from, std::span<T> to) {
    download_bytes(from, std::as_writable_bytes(to));
  }
  template <class T>
  T read(const T* from) {
    T value;
    download(from, std::span(&value, 1));
    return value;
  }

  // Runs launches(stream), waits for them and counts their time as the kernels'.
  void compute(const std::function<void(cudaStream_t)>& launches);

  // Launches a kernel on at least `threads` threads. Only inside compute.
  template <int BlockThreads = kBlockThreads, class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), size_t threads, const Arguments&... arguments) {
    if (threads == 0) return;
    kernel<<<ceil_div(threads, BlockThreads), BlockThreads, 0, stream_>>>(arguments...);
    check_cuda(cudaGetLastError());
  }

  // What is left of `memory`.
  size_t room() const { return memory - allocated_; }

  // Threads that the card holds at once.
  static size_t resident_threads();

  std::chrono::duration<double> kernel_time() const { return kernel_time_; }

  Context& context;
  // Between the least and the most of the job's Estimate::gpu_memory.
  const size_t memory;

 private:
  std::shared_ptr<void> allocate_bytes(size_t bytes);
  void upload_bytes(std::span<const std::byte> from, void* to);
  void download_bytes(const void* from, std::span<std::byte> to);
  void wait();

  std::shared_ptr<GpuLane> lane_;
  cudaStream_t stream_;
  size_t allocated_ = 0;
  std::chrono::duration<double> kernel_time_{};
};

__device__ inline size_t thread_index() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline unsigned lane_index() { return threadIdx.x % kWarp; }
// How many of these lanes are below this one.
__device__ inline int rank_among(unsigned lanes) {
  return __popc(lanes & ((1U << lane_index()) - 1));
}

}  // namespace pgk
