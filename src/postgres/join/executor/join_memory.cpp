#include "postgres/join/executor/join_memory.h"

#include "postgres/support/settings.h"
#include "text/distinct_texts.h"

namespace pgk::postgres::join {
namespace {

// What a search of any size needs for its pairs.
constexpr size_t kSearchOverhead = 40 * kMiB;
constexpr size_t kLeastBatchBytes = 2 * kMiB;
constexpr size_t kLeastSortBytes = 64 * kKiB;

size_t engine_eighth() {
  const size_t limit = engine_memory();
  return (limit - std::min(limit - limit / 8, kSearchOverhead)) / 8;
}

// By default, one join leaves half of a large pool to the others.
size_t join_memory() {
  const size_t setting = join_memory_setting();
  return setting > 0 ? std::max(setting, 64 * kKiB) : std::max(engine_memory() / 4, 1024 * kMiB);
}

}  // namespace

size_t JoinMemory::total() const {
  return std::min(get_hash_memory_limit() + share_.bytes(), join_memory());
}

bool JoinMemory::grow_to(size_t bytes) {
  const size_t before = total();
  const size_t wanted = std::min(bytes, join_memory());
  if (wanted > before) share_.grow_to(wanted - get_hash_memory_limit());
  return total() > before;
}

bool JoinMemory::fill_inner(size_t rows, bool can_pair) {
  for (;;) {
    const PartLimits limits{total() / 8 * 5, 5 * engine_eighth(), true};
    inner_.read_on(rows, limits, can_pair);
    if (inner_.bytes() < limits.bytes || !grow_to(total() * 3 / 2)) return !inner_.is_full(limits);
  }
}

bool JoinMemory::may_share(const Extent& whole) const {
  const size_t searched = whole.text_bytes + whole.rows * (sizeof(Slice) + sizeof(uint64_t));
  return inner_.rows().bytes_for(whole) < join_memory() / 8 * 5 && searched < kMaxEntries &&
         searched + prepared_bytes(whole.rows, 1, whole.text_bytes) < 5 * engine_eighth();
}

// A larger batch finds more equal texts, and spreads the cost of going through the inner rows.
// Neither is worth much against a few inner rows, or for rows that are mostly other columns.
size_t JoinMemory::ample_for_batch(InnerRows inner) const {
  constexpr size_t kTimesInner = 64;
  constexpr size_t kTimesTexts = 4;
  if (inner == InnerRows::kInParts) return SIZE_MAX;
  const size_t least = std::max(get_hash_memory_limit() / 4, kLeastBatchBytes);
  if (inner == InnerRows::kToCome) return least;
  return std::max(least,
                  std::min(kTimesInner * inner_.bytes(),
                           inner_.bytes() + kTimesTexts * outer_.entries(0).keys.search_bytes()));
}

bool JoinMemory::fill_outer(size_t rows, bool can_pair, InnerRows inner) {
  for (;;) {
    const size_t eighth = total() / 8;
    const size_t own =
        7 * eighth -
        std::min(inner == InnerRows::kWhole ? inner_.own_bytes() : SIZE_MAX, 5 * eighth);
    const PartLimits limits{std::min(own, ample_for_batch(inner)), engine_eighth(), false};
    outer_.read_on(rows, limits, can_pair);
    if (outer_.bytes() < limits.bytes) return !outer_.is_full(limits);
    if (outer_.bytes() >= ample_for_batch(inner)) return false;
    if (outer_.bytes() >= own && !grow_to(total() * 3 / 2)) return false;
  }
}

size_t JoinMemory::bytes_for_ranking(double pairs) {
  constexpr double kBytesForKeys = 100;
  const double bytes_each = share(inner_.bytes(), inner_.rows().size()) + kBytesForKeys;
  const auto wanted = static_cast<size_t>(std::min(pairs * bytes_each, join_memory() / 8.0));
  const size_t held = outer_.bytes() + inner_.own_bytes();
  grow_to(held + wanted);
  return std::max({total() - std::min(total(), held), total() / 8, kLeastSortBytes});
}

}  // namespace pgk::postgres::join
