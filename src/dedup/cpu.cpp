// Dedup on the CPU: all threads fill one hash table, and mark the positions that lose.
#include <mutex>

#include "dedup/job.h"
#include "runtime/first_table.h"
#include "runtime/parallel.h"

namespace pgk::dedup {
namespace {

// Single bytes need no hash table: all are duplicates but the first of each of 256 values.
void mark_duplicates(Context& context, const NumberKeys<1>& keys, std::span<uint64_t> duplicates) {
  const Bytes bytes = keys.column.bytes;
  std::array<uint32_t, 256> firsts;
  firsts.fill(kNone);
  std::mutex mutex;
  context.for_ranges(bytes.size(), 16 * kGrain, [&](size_t begin, size_t end) {
    std::fill(&duplicates[begin / 64], duplicates.data() + ceil_div(end, 64), UINT64_MAX);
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
    if (first != kNone) duplicates[first / 64] &= ~(uint64_t{1} << first % 64);
  }
  if (bytes.size() % 64 != 0) duplicates.back() &= (uint64_t{1} << bytes.size() % 64) - 1;
}

template <class Keys>
void mark_duplicates(Context& context, const Keys& keys, std::span<uint64_t> duplicates) {
  const size_t count = keys.column.size();
  const Passes passes(keys.column, context.memory.share() - duplicates.size_bytes());
  const Buffer<uint64_t> slots(context.memory, passes.slots);
  const FirstTable<Keys> shared_table{keys, slots};
  const size_t grain = grain_for(count, keys.column.bytes.size());

  for (uint32_t pass = 0; pass < passes.count; ++pass) {
    clear_slots(context, slots);
    context.for_ranges(count, grain, [&](size_t begin, size_t end) {
      const FirstTable<Keys> table = shared_table;  // a local copy stays in registers
      uint64_t word = 0;
      table.for_hashes(begin, end, [&](uint32_t position, uint64_t hash) {
        const uint32_t duplicate =
            passes.takes(pass, hash) ? table.insert(position, hash).duplicate : kNone;
        if (duplicate == position) {
          word |= uint64_t{1} << position % 64;
        } else if (duplicate != kNone) {
          Relaxed(duplicates[duplicate / 64]).set_bits(uint64_t{1} << duplicate % 64);
        }
        if (word != 0 && (position % 64 == 63 || position + 1 == end)) {
          Relaxed(duplicates[position / 64]).set_bits(std::exchange(word, 0));
        }
      });
      context.advance_to(share(pass * count + end, passes.count * count));
    });
  }
}

}  // namespace

void Job::run(Context& context, Sink& sink) const {
  const Buffer<uint64_t> duplicates(context.memory, result_words());
  with_keys(values, [&](const auto& keys) { mark_duplicates(context, keys, duplicates); });
  sink.produce<uint64_t>(duplicates.size(), [&](size_t first, std::span<uint64_t> batch) {
    parallel_copy<uint64_t>(context, duplicates.subspan(first, batch.size()), batch.data());
  });
}

}  // namespace pgk::dedup
