// Marks code that the CPU and the GPU share.
#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

// Lets the instructions of a SIMD target reach into the code that it calls.
#define PGK_INLINE inline __attribute__((always_inline))

#ifdef __CUDACC__
#include <cuda/atomic>
#define PGK_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define PGK_HOST_DEVICE PGK_INLINE
#endif

namespace pgk {

// No position, no record, no length.
constexpr uint32_t kNone = UINT32_MAX;

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;

PGK_HOST_DEVICE constexpr size_t ceil_div(size_t a, size_t b) { return (a + b - 1) / b; }
PGK_HOST_DEVICE constexpr size_t round_up(size_t a, size_t b) { return ceil_div(a, b) * b; }

template <class Word>
PGK_HOST_DEVICE int count_ones(Word word) {
#ifdef __CUDA_ARCH__
  return sizeof(Word) > 4 ? __popcll(word) : __popc(word);
#else
  return std::popcount(word);
#endif
}

// Relaxed atomic access to a plain value. Joining a loop or ending a kernel does the ordering.
template <class T>
class Relaxed {
#ifdef __CUDA_ARCH__
  using Ref = cuda::atomic_ref<T, cuda::thread_scope_device>;
  static constexpr auto kOrder = cuda::std::memory_order_relaxed;
#else
  using Ref = std::atomic_ref<T>;
  static constexpr auto kOrder = std::memory_order_relaxed;
#endif

 public:
  PGK_HOST_DEVICE explicit Relaxed(T& value) : ref_(value) {}
  PGK_HOST_DEVICE T load() const { return ref_.load(kOrder); }
  PGK_HOST_DEVICE void store(T value) const { ref_.store(value, kOrder); }
  PGK_HOST_DEVICE void set_bits(T bits) const { ref_.fetch_or(bits, kOrder); }
  // On failure, `expected` becomes the value found.
  PGK_HOST_DEVICE bool replace(T& expected, T value) const {
    return ref_.compare_exchange_strong(expected, value, kOrder);
  }

 private:
  Ref ref_;
};

}  // namespace pgk
