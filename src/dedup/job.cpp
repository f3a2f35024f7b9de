#include "dedup/job.h"

#include <mutex>

#include "runtime/first_table.h"
#include "runtime/gpu.h"
#include "runtime/parallel.h"

namespace pgk::dedup {
namespace {

constexpr uint32_t kMaxPasses = 16;
// Hashes spread so many keys over the passes far more evenly than a table's spare third needs.
constexpr size_t kFewestKeysInPass = 64 * kKiB;

size_t most_keys(const Column& values) {
  const bool narrow = values.width >= 1 && values.width <= 3;
  return narrow ? std::min(values.size(), size_t{1} << 8 * values.width) : values.size();
}

// Single bytes need no hash table: all are repeats but the first of each of 256 values.
void mark_repeats(Context& context, const NumberKeys<1>& keys, std::span<uint64_t> repeats) {
  const Bytes bytes = keys.column.bytes;
  std::array<uint32_t, 256> firsts;
  firsts.fill(kNone);
  std::mutex mutex;
  context.for_ranges(bytes.size(), 16 * kGrain, [&](size_t begin, size_t end) {
    std::fill(&repeats[begin / 64], repeats.data() + ceil_div(end, 64), UINT64_MAX);
    std::unique_lock lock(mutex);
    auto seen = firsts;
    lock.unlock();
    if (std::ranges::max(seen) < begin) return;
    for (size_t i = begin; i < end; ++i) {
      if (i < seen[bytes[i]]) seen[bytes[i]] = i;
    }
    lock.lock();
    std::ranges::transform(firsts, seen, firsts.begin(), std::ranges::min);
    context.advance_to(share(end, bytes.size()));
  });
  for (const uint32_t first : firsts) {
    if (first != kNone) repeats[first / 64] &= ~(uint64_t{1} << first % 64);
  }
  if (bytes.size() % 64 != 0) repeats.back() &= (uint64_t{1} << bytes.size() % 64) - 1;
}

template <class Keys>
void mark_repeats(Context& context, const Keys& keys, std::span<uint64_t> repeats) {
  const size_t count = keys.column.size();
  const Passes passes(keys.column, context.memory - repeats.size_bytes());
  const Buffer<uint64_t> slots(passes.slots);
  const FirstTable<Keys> shared_table{keys, slots};
  const size_t grain = grain_for(count, keys.column.bytes.size());

  for (uint32_t pass = 0; pass < passes.count; ++pass) {
    clear_slots(context, slots);
    context.for_ranges(count, grain, [&](size_t begin, size_t end) {
      const FirstTable<Keys> table = shared_table;  // a local copy stays in registers
      uint64_t word = 0;
      table.for_hashes(begin, end, [&](uint32_t position, uint64_t hash) {
        const uint32_t repeat =
            passes.takes(pass, hash) ? table.insert(position, hash).repeat : kNone;
        if (repeat == position) {
          word |= uint64_t{1} << position % 64;
        } else if (repeat != kNone) {
          Relaxed(repeats[repeat / 64]).set_bits(uint64_t{1} << repeat % 64);
        }
        if (word != 0 && (position % 64 == 63 || position + 1 == end)) {
          Relaxed(repeats[position / 64]).set_bits(std::exchange(word, 0));
        }
      });
      context.advance_to(share(pass * count + end, passes.count * count));
    });
  }
}

}  // namespace

Passes::Passes(const Column& values, size_t table_bytes) : slots(slots_for(most_keys(values))) {
  const size_t keys = most_keys(values);
  while (slots * sizeof(uint64_t) > table_bytes && count < kMaxPasses &&
         keys / (count + 1) >= kFewestKeysInPass) {
    slots = slots_for(keys / ++count);
  }
}

Estimate Job::estimate() const {
  const auto count = static_cast<double>(values.size());
  const auto bytes = static_cast<double>(values.size_bytes());
  const size_t result = result_words() * sizeof(uint64_t);
  const Need memory{result + Passes(values, 0).slots * sizeof(uint64_t),
                    result + Passes(values, SIZE_MAX).slots * sizeof(uint64_t)};
  const size_t resident = values.size_bytes() + kKiB;
  // One GPU thread reads a whole value, byte by byte.
  const double longest = bytes / std::max(count, 1.0) * 20e-9;
  return {.cpu_seconds = count * (values.width == 1 ? 0.5e-9 : 15e-9) + bytes / kCopyBytesPerSecond,
          .gpu_seconds = kGpuCallSeconds + bytes / kBusBytesPerSecond + count * 0.1e-9 + longest,
          .gpu_host_seconds = bytes / kCopyBytesPerSecond,
          .memory = memory,
          .gpu_memory = {memory.least + resident, memory.most + resident},
          .result_bytes = result};
}

void Job::run(Context& context, Sink& sink) const {
  const Buffer<uint64_t> repeats(result_words());
  with_keys(values, [&](const auto& keys) { mark_repeats(context, keys, repeats); });
  sink.produce<uint64_t>(repeats.size(), [&](size_t first, std::span<uint64_t> batch) {
    parallel_copy<uint64_t>(context, repeats.subspan(first, batch.size()), batch.data());
  });
}

}  // namespace pgk::dedup
