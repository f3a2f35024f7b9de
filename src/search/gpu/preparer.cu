// Prepares a side on the GPU, where that is quicker and fits.
#include "search/scan.h"
#include "text/gpu_distinct_texts.cuh"

namespace pgk::search {
namespace {

// A symbol's occurrence is counted anew each time, since a thread has no room for a table.
__global__ void sign_texts(TextsView texts, FeatureTable table, std::span<Signature> signatures) {
  if (thread_index() >= signatures.size()) return;
  const Symbols text = texts[thread_index()];
  Signature signature{};
  for (size_t i = 0; i < text.size(); ++i) {
    uint32_t occurrence = 0;
    for (size_t j = 0; j < i; ++j) occurrence += text[j] == text[i] ? 1 : 0;
    table.sign(text[i], occurrence, signature);
  }
  signatures[thread_index()] = signature;
}

// A thread takes a whole text, and no kernel here can pause, so each must be over in milliseconds.
bool are_short(Context& context, const Column& texts) {
  constexpr size_t kLongestBytes = 1024;
  constexpr size_t kMostSteps = size_t{1} << 34;
  std::atomic<size_t> bytes = 0;
  std::atomic<size_t> steps = 0;
  context.for_ranges(texts.size(), kGrain, [&](size_t begin, size_t end) {
    size_t sum = 0;
    size_t squares = 0;
    size_t longest = 0;
    for (size_t i = begin; i < end; ++i) {
      const size_t size = texts[i].size();
      sum += size;
      squares += size * size;
      longest = std::max(longest, size);
    }
    bytes += sum;
    steps += longest > kLongestBytes ? kMostSteps : squares;
  });
  // More bytes than there are means fields that overlap.
  return steps < kMostSteps && bytes <= texts.bytes.size();
}

void sign(Gpu& gpu, const DeviceDistinctTexts& texts, FeatureTable table, DistinctTexts& distinct) {
  const auto starts = gpu.upload(table.starts);
  const auto chosen = gpu.upload(table.chosen);
  const auto signatures = gpu.allocate<Signature>(texts.size());
  gpu.compute([&](cudaStream_t) {
    gpu.launch(sign_texts, texts.size(), texts.view(), FeatureTable{table.bits, starts, chosen},
               signatures.view());
  });
  distinct.summaries = download_all(gpu, std::as_writable_bytes(signatures.view()));
  distinct.summary_size = sizeof(Signature);
}

}  // namespace

Preparer preparer(Gpu& gpu) {
  return [&gpu](const Preparation& how, const Side& side,
                std::span<const Entry> entries) -> std::optional<DistinctTexts> {
    // All of the side would be uploaded, however few of its entries take part.
    const bool is_worth_it = how.arranges() && entries.size() >= fewest_entries_for_the_gpu &&
                             4 * entries.size() >= side.size();
    const size_t bytes = DeviceDistinctTexts::bytes(side, entries.size(), how.alphabet()) +
                         entries.size() * sizeof(Signature) +
                         how.alphabet().size() * sizeof(uint32_t);
    if (!is_worth_it || how.spells() || bytes + kMiB > gpu.room() ||
        !are_short(gpu.context, side.texts))
      return std::nullopt;

    const DeviceDistinctTexts texts(gpu, side, how.encoding(), entries, how.alphabet());
    DistinctTexts distinct = texts.download();
    if (const std::optional<FeatureTable> table = how.features().only_table())
      sign(gpu, texts, *table, distinct);
    return distinct;
  };
}

}  // namespace pgk::search
