// The Jaro-Winkler functions that return rows: join, best and clusters.
#include "postgres/engine/residence.h"
#include "postgres/functions/sides.h"
#include "postgres/values/equality.h"
#include "postgres/values/options.h"
#include "postgres/values/rows.h"
#include "postgres/values/sides_layout.h"
#include "postgres/values/texts.h"

namespace pgk::postgres {
namespace {

using search::Pair;

constexpr size_t kAhead = 8;  // pairs whose ids are on their way into the cache

class Ids {
 public:
  Ids() = default;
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

struct Arguments {
  Arguments(FunctionCallInfo fcinfo, const SidesLayout& at, bool best)
      : fcinfo(fcinfo),
        k(best ? int_option(fcinfo, at.k(), "k", 1) : search::kEvery),
        min_score(float_option(fcinfo->args[at.min_score()], "min_score", 0, 1)),
        left(side(at, 0, "left_ids", "left_texts", "left_blocks")),
        right(side(at, 1, "right_ids", "right_texts", "right_blocks")),
        weights(fcinfo, at.weights(), "weights"),
        has_stored_ids(right.ids && !right.ids->is_read()) {
    left.read();
  }

  SideArguments side(const SidesLayout& at, int side, const char* ids, const char* texts,
                     const char* blocks) const {
    const Array::Deferred later;
    return {at.has_ids() ? std::optional(Array(fcinfo, at.ids(side), ids, later)) : std::nullopt,
            Array(fcinfo, at.texts(side), texts, later),
            Array(fcinfo, at.blocks(side), blocks, later)};
  }

  FunctionCallInfo fcinfo;
  uint32_t k;
  double min_score;
  SideArguments left;
  SideArguments right;
  Array weights;
  bool has_stored_ids;  // on the right. Others are at hand, and no part of a resident.
};

class PairWriter {
 public:
  PairWriter(Rows& rows, const SideArguments& left) : rows_(rows), left_ids_(left) {}

  // right_id(i) is the id of the target of pairs[i].
  template <class RightId>
  void take(std::span<const Pair> pairs, const RightId& right_id) {
    for (size_t i = 0; i < pairs.size(); ++i) {
      if (i + kAhead < pairs.size()) left_ids_.prefetch(pairs[i + kAhead].query);
      const Pair& pair = pairs[i];
      rank_ = std::exchange(previous_, pair.query) == pair.query ? rank_ + 1 : 1;
      rows_.add({left_ids_[pair.query], right_id(i), present(Float8GetDatum(pair.score)),
                 present(Int32GetDatum(rank_))});
    }
  }

 private:
  Rows& rows_;
  Ids left_ids_;
  uint32_t previous_ = kNone;
  int rank_ = 0;
};

// Join and best share their residents. The name has all that goes into the comparison.
std::optional<Residence> residence_of(const char* function, const Arguments& arguments) {
  const SideArguments& right = arguments.right;
  const Array* const ids = right.ids && arguments.has_stored_ids ? &*right.ids : nullptr;
  if (!is_worth_keeping(unread_bytes({&right.texts, &right.blocks, ids})) ||
      !has_byte_keys(right.blocks) || !has_byte_keys(arguments.left.blocks)) {
    return std::nullopt;
  }
  StoredName name("jaro_winkler", engine::kLongestResidentName);
  for (const Array* array : {&right.texts, &right.blocks, &arguments.weights, ids}) {
    if (array != nullptr) name.add(*array);
  }
  // Its errors come first in any case.
  const jaro_winkler::Formula formula = read_jaro_winkler(arguments.fcinfo);
  const std::array<double, 2> options{formula.prefix_weight, formula.textbook ? 1.0 : 0.0};
  name.add(Bytes(reinterpret_cast<const uint8_t*>(options.data()), sizeof options));
  if (!name.is_valid()) return std::nullopt;
  return Residence(function, name);
}

bool search_resident(Residence& residence, SqlCall& call, Rows& rows, const Arguments& arguments) {
  const std::optional<engine::TargetsOutline> outline = residence.find_targets();
  if (!outline) return false;
  const std::array<int, 2> shape{static_cast<int>(outline->entries),
                                 static_cast<int>(outline->field_count)};
  SideArguments right = arguments.right;
  right.texts.assume(std::span(shape).first(outline->field_count > 0 ? 2 : 1));
  right.blocks.assume(std::span(shape).first(1));
  if (right.ids) right.ids->assume(std::span(shape).first(1));

  const SearchInput sides =
      read_left_side(arguments.fcinfo, arguments.left, right, arguments.weights);
  PairWriter writer(rows, arguments.left);
  const Ids ids_at_hand = arguments.has_stored_ids ? Ids() : Ids(right);
  const Type id_type = right.ids ? right.ids->type : Type();
  const bool is_done = residence.search(
      call, sides.comparison, *outline, {sides.queries, arguments.min_score, arguments.k},
      [&](std::span<const Pair> pairs, const Column& ids) {
        writer.take(pairs, [&](size_t i) {
          return arguments.has_stored_ids ? value_at(ids, i, id_type)
                                          : ids_at_hand[pairs[i].target];
        });
      });
  if (!is_done) rows.clear();
  return is_done;
}

Datum match_sides(FunctionCallInfo fcinfo, bool best) {
  const char* const function = best ? "jaro_winkler_best" : "jaro_winkler_join";
  Arguments arguments(fcinfo, SidesLayout(PG_NARGS()), best);
  Rows rows(fcinfo);
  std::optional<Residence> residence = residence_of(function, arguments);
  if (SqlCall call(function); residence && search_resident(*residence, call, rows, arguments))
    return call.finish(0);
  SideArguments& right = arguments.right;
  right.read();

  SqlCall call(function);
  const SearchInput sides = read_sides(fcinfo, &arguments.left, right, arguments.weights);
  if (residence && residence->is_invited() &&
      residence->keep(sides.comparison, sides.targets,
                      right.ids && arguments.has_stored_ids ? right.ids->stored() : Column(),
                      right.texts.dimensions.size() == 2) &&
      search_resident(*residence, call, rows, arguments)) {
    return call.finish(0);
  }

  PairWriter writer(rows, arguments.left);
  const Ids right_ids(right);
  call.run_search(sides.comparison, sides.targets,
                  {sides.queries, arguments.min_score, arguments.k},
                  [&](std::span<const Pair> pairs) {
                    writer.take(pairs, [&](size_t i) {
                      if (i + kAhead < pairs.size()) right_ids.prefetch(pairs[i + kAhead].target);
                      return right_ids[pairs[i].target];
                    });
                  });
  return call.finish(0);
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler_join) { return match_sides(fcinfo, false); }

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler_best) { return match_sides(fcinfo, true); }

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler_clusters) {
  const double min_score = float_option(fcinfo->args[2], "min_score", 0, 1);
  const SideArguments side{Array(fcinfo, 0, "ids"), Array(fcinfo, 1, "texts"),
                           Array(fcinfo, 3, "blocks")};
  const Array weights(fcinfo, 4, "weights");

  SqlCall call("jaro_winkler_clusters");
  const SearchInput sides = read_sides(fcinfo, nullptr, side, weights);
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
