#include "postgres/join/executor/memory_shares.h"

#include "engine/limits.h"
#include "postgres/support/settings.h"

namespace pgk::postgres::join {
namespace {

// What a search of any size needs for its pairs.
constexpr size_t kSearchOverhead = 40 * kMiB;

size_t join_eighth() { return join_memory() / 8; }

size_t engine_eighth() {
  // The default comes from files, which are too slow to read for each join.
  static const size_t by_default = call_cpp([] { return engine::memory_limit(0); });
  const size_t setting = engine_settings().max_memory;
  const size_t limit = setting > 0 ? setting : by_default;
  return (limit - std::min(limit - limit / 8, kSearchOverhead)) / 8;
}

}  // namespace

PartLimits inner_limits() { return {SIZE_MAX, 5 * join_eighth(), 5 * engine_eighth(), true}; }

PartLimits outer_limits(size_t inner_bytes, size_t rows) {
  return {rows, 7 * join_eighth() - std::min(inner_bytes, 5 * join_eighth()), engine_eighth(),
          false};
}

size_t ranker_bytes() { return join_eighth(); }

}  // namespace pgk::postgres::join
