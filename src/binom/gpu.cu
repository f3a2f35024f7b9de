#include "binom/coefficient.h"
#include "binom/job.h"
#include "runtime/gpu.cuh"

namespace pgk::binom {
namespace {

// Replaces each n by its coefficient.
__global__ void coefficients(const Tables* table, std::span<int64_t> values, const int64_t* k,
                             size_t k_stride, uint32_t* first_failure) {
  const size_t i = thread_index();
  if (i >= values.size()) return;
  values[i] = coefficient(*table, values[i], k[i * k_stride]);
  if (values[i] == kNoResult) atomicMin(first_failure, i);
}

}  // namespace

void Job::run(Gpu& gpu, Sink& sink) const {
  const auto table = gpu.upload(std::span(&tables(), 1));
  const auto first_failure = gpu.allocate<uint32_t>(1);
  gpu.fill(first_failure.view(), 0xff);

  sink.produce<int64_t>(n.size(), [&](size_t first, std::span<int64_t> batch) {
    gpu.context.for_ranges_in_order(batch.size(), kGpuPiece, [&](size_t begin, size_t end) {
      const auto values = gpu.upload(n.subspan(first + begin, end - begin));
      const auto ks = gpu.upload(k_stride() == 0 ? k : k.subspan(first + begin, end - begin));
      gpu.compute([&](cudaStream_t) {
        gpu.launch(coefficients, values.size(), table.data(), values.view(), ks.data(), k_stride(),
                   first_failure.data());
      });
      if (const uint32_t failure = gpu.read(first_failure.data()); failure != kNone) {
        refuse(first + begin + failure);
      }
      gpu.download(values.data(), batch.subspan(begin, end - begin));
    });
    gpu.context.advance_to(share(first + batch.size(), n.size()));
  });
}

}  // namespace pgk::binom
