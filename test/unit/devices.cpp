#include "devices.h"

#include "runtime/cores.h"
#include "runtime/gpu.h"
#include "runtime/simd.h"

namespace pgk::test {
namespace {

// Tables of the alphabet, which admission leaves out.
constexpr size_t kScratchBytesPerThread = kMiB;

class Collector : public Sink {
 public:
  explicit Collector(size_t batch_bytes) : batch_(memory_, batch_bytes) {}
  std::span<std::byte> reserve() override {
    std::ranges::fill(batch_, std::byte{0xab});  // shows what a job leaves unwritten
    return batch_;
  }
  void commit(size_t bytes) override {
    result.insert(result.end(), batch_.data(), batch_.data() + bytes);
  }

  std::vector<std::byte> result;

 private:
  Memory memory_;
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

// The memory that was counted must be within the share, though a job that outgrows it goes on.
template <class Work>
void OnEachDevice::on_device(const Estimate& estimate, bool ample, const Work& work) const {
  static Cores cores;
  SharedContext context(cores, [] {});
  const size_t share = ample ? estimate.memory.most + 1024 * kMiB : estimate.memory.least;
  context.memory.admit(share);
  if (!GetParam().gpu) {
    work(static_cast<Context&>(context));
  } else if constexpr (PGK_CUDA) {
    work(*borrow_gpu(context, ample ? estimate.gpu_memory.most : estimate.gpu_memory.least));
  }
  EXPECT_LE(context.memory.peak(), share + cores.limit() * kScratchBytesPerThread);
  EXPECT_EQ(context.memory.used(), 0);
}

std::vector<std::byte> OnEachDevice::run_bytes(const engine::Job& job, bool ample) const {
  std::visit([](const auto& kind) { kind.validate(); }, job);
  const Estimate estimate = engine::estimate(job);
  Collector sink(slot_bytes(estimate, ample ? 32 * kMiB : 4 * kKiB));
  on_device(estimate, ample, [&](auto& device) { engine::run(job, device, sink); });
  return std::move(sink.result);
}

std::vector<search::Pair> OnEachDevice::run_search(const measures::Comparison& comparison,
                                                   const Side& targets, const search::Batch& batch,
                                                   bool ample) const {
  comparison.validate(targets);
  const size_t queries = batch.queries.size();
  const Estimate estimate = search::estimate_session(comparison.measure(), targets, batch, queries);
  std::vector<search::Pair> pairs;
  on_device(estimate, ample, [&](auto& device) {
    Context& context = context_of(device);
    const search::PreparedTargets prepared(context, comparison.measure(), comparison.encoding,
                                           targets, queries, search::preparer(device));
    search::Session session(context, prepared, queries);
    session.ask(batch);
    const auto scanner = comparison.scanner(device, prepared);
    pairs = take_all(session, *scanner, ample ? 16384 : 7);
    effort = scanner->effort();
  });
  return pairs;
}

void OnEachDevice::with_scanner(
    const measures::Comparison& comparison, const Side& targets,
    const std::function<void(Context&, const search::TiledTargets&, search::Scanner&)>& use) const {
  const size_t count = targets.size();
  on_device(search::estimate_session(comparison.measure(), targets, {targets}, count), true,
            [&](auto& device) {
              Context& context = context_of(device);
              const search::PreparedTargets prepared(context, comparison.measure(),
                                                     comparison.encoding, targets, count);
              use(context, prepared, *comparison.scanner(device, prepared));
            });
}

std::vector<search::Pair> take_all(search::Session& session, search::Scanner& scanner,
                                   size_t at_once) {
  std::vector<search::Pair> pairs;
  std::vector<search::Pair> slot(at_once);
  while (!session.is_done()) {
    const auto count = static_cast<ptrdiff_t>(session.take(scanner, slot));
    pairs.insert(pairs.end(), slot.begin(), slot.begin() + count);
  }
  return pairs;
}

}  // namespace pgk::test
