#include "devices.h"

#include "runtime/cores.h"
#include "runtime/gpu.h"
#include "runtime/simd.h"

namespace pgk::test {
namespace {

class Collector : public Sink {
 public:
  explicit Collector(size_t batch_bytes) : batch_(batch_bytes) {}
  std::span<std::byte> reserve() override {
    std::ranges::fill(batch_, std::byte{0xab});  // shows what a job leaves unwritten
    return batch_;
  }
  void commit(size_t bytes) override {
    result.insert(result.end(), batch_.data(), batch_.data() + bytes);
  }

  std::vector<std::byte> result;

 private:
  Buffer<std::byte> batch_;
};

}  // namespace

std::vector<Target> targets() {
  std::vector<Target> all;
  for (int level = simd::supported_level(); level >= 0; --level)
    all.push_back({simd::kLevelNames[level], level, false});
  all.push_back({"GPU", simd::supported_level(), true});
  return all;
}

void OnEachDevice::SetUp() {
  simd::level = GetParam().simd_level;
  if (!GetParam().gpu) return;
  static const GpuInfo gpu = open_gpu();
  if (!gpu.usable) GTEST_SKIP() << "no GPU: " << gpu.detail;
}

void OnEachDevice::TearDown() { simd::level = simd::supported_level(); }

std::vector<std::byte> OnEachDevice::run_bytes(const engine::Job& job, bool ample) const {
  static Cores cores;
  std::visit([](const auto& kind) { kind.validate(); }, job);
  const Estimate estimate = engine::estimate(job);
  SharedContext context(cores, [] {});
  context.memory = ample ? estimate.memory.most : estimate.memory.least;
  Collector sink(batch_bytes(estimate, ample ? 32 * kMiB : 4 * kKiB));
  if (!GetParam().gpu) {
    engine::run(job, context, sink);
  } else if constexpr (PGK_CUDA) {
    with_gpu(context, ample ? estimate.gpu_memory.most : estimate.gpu_memory.least,
             [&](Gpu& gpu) { engine::run(job, gpu, sink); });
  }
  return std::move(sink.result);
}

}  // namespace pgk::test
