// The Jaro-Winkler functions that return rows: join, best and clusters.
#include "postgres/engine/call.h"
#include "postgres/functions/sides.h"
#include "postgres/values/options.h"
#include "postgres/values/rows.h"

namespace pgk::postgres {
namespace {

using search::Pair;

class Ids {
 public:
  explicit Ids(const SideArguments& side) {
    if (side.ids) elements_.emplace(*side.ids);
  }
  NullableDatum operator[](uint32_t position) const {
    return elements_ ? (*elements_)[position]
                     : present(Int32GetDatum(static_cast<int32>(position) + 1));
  }
  void prefetch(uint32_t position) const {
    if (elements_) elements_->prefetch(position);
  }

 private:
  std::optional<Elements> elements_;
};

Datum match_sides(FunctionCallInfo fcinfo, bool best) {
  const SidesLayout at(PG_NARGS());
  const auto read_side = [&](int side, const char* ids, const char* texts, const char* blocks) {
    return SideArguments{
        at.has_ids() ? std::optional(Array(fcinfo, at.ids(side), ids)) : std::nullopt,
        Array(fcinfo, at.texts(side), texts), Array(fcinfo, at.blocks(side), blocks)};
  };
  const uint32_t k = best ? int_option(fcinfo, at.k(), "k", 1) : search::kEvery;
  const double min_score = float_option(fcinfo, at.min_score(), "min_score", 0, 1);
  const SideArguments left = read_side(0, "left_ids", "left_texts", "left_blocks");
  const SideArguments right = read_side(1, "right_ids", "right_texts", "right_blocks");
  const Array weights(fcinfo, at.weights(), "weights");

  Call call(best ? "jaro_winkler_best" : "jaro_winkler_join");
  const Sides sides = read_sides(fcinfo, &left, right, weights);
  Rows rows(fcinfo);
  const Ids left_ids(left);
  const Ids right_ids(right);
  uint32_t previous = kNone;
  int rank = 0;
  call.run_search(sides.comparison, sides.targets, {sides.queries, min_score, k},
                  [&](std::span<const Pair> pairs) {
                    constexpr size_t kAhead = 8;
                    for (size_t i = 0; i < pairs.size(); ++i) {
                      if (i + kAhead < pairs.size()) {
                        left_ids.prefetch(pairs[i + kAhead].query);
                        right_ids.prefetch(pairs[i + kAhead].target);
                      }
                      const Pair& pair = pairs[i];
                      rank = std::exchange(previous, pair.query) == pair.query ? rank + 1 : 1;
                      rows.add({left_ids[pair.query], right_ids[pair.target],
                                present(Float8GetDatum(pair.score)), present(Int32GetDatum(rank))});
                    }
                  });
  return call.finish(0);
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler_join) { return match_sides(fcinfo, false); }

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler_best) { return match_sides(fcinfo, true); }

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler_clusters) {
  const double min_score = float_option(fcinfo, 2, "min_score", 0, 1);
  const SideArguments side{Array(fcinfo, 0, "ids"), Array(fcinfo, 1, "texts"),
                           Array(fcinfo, 3, "blocks")};
  const Array weights(fcinfo, 4, "weights");

  Call call("jaro_winkler_clusters");
  const Sides sides = read_sides(fcinfo, nullptr, side, weights);
  const measures::ClustersJob job{sides.comparison, sides.targets, min_score};
  Rows rows(fcinfo);
  const Ids ids(side);
  uint32_t position = 0;
  call.run<search::Membership>(job, [&](std::span<const search::Membership> memberships) {
    for (const auto& [first, size] : memberships) {
      rows.add({ids[position++], ids[first], present(UInt32GetDatum(size))});
    }
  });
  return call.finish(0);
}

}  // namespace pgk::postgres
