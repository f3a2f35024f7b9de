#include "dedup/job.h"

#include "runtime/first_table.h"

namespace pgk::dedup {
namespace {

constexpr uint32_t kMaxPasses = 16;
// Hashes spread so many keys over the passes far more evenly than a table's spare third needs.
constexpr size_t kFewestKeysInPass = 64 * kKiB;

size_t most_keys(const Column& values) {
  const bool narrow = values.width >= 1 && values.width <= 3;
  return narrow ? std::min(values.size(), size_t{1} << 8 * values.width) : values.size();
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
  const double seconds_per_value = bytes / std::max(count, 1.0) * 20e-9;
  return {.cpu_seconds = count * (values.width == 1 ? 0.5e-9 : 15e-9) + bytes / kCopyBytesPerSecond,
          .gpu_seconds =
              kGpuCallSeconds + bytes / kBusBytesPerSecond + count * 0.1e-9 + seconds_per_value,
          .gpu_host_seconds = bytes / kCopyBytesPerSecond,
          .memory = memory,
          .gpu_memory = {memory.least + resident, memory.most + resident},
          .result_bytes = result};
}

}  // namespace pgk::dedup
