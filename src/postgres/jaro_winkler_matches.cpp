// The Jaro-Winkler functions that return rows: join, best and clusters.
#include <cmath>
#include <optional>

#include "postgres/call.h"
#include "postgres/equality.h"
#include "postgres/options.h"
#include "postgres/rows.h"
#include "postgres/texts.h"

namespace pgk::postgres {
namespace {

using jaro_winkler::Comparison;
using jaro_winkler::Pair;

// One side's arguments. Without ids, an entry's id is its position.
struct Side {
  void validate() const {
    texts.require_dimensions(2);
    blocks.require_dimensions(1);
    if (ids) {
      ids->require_dimensions(1);
      require_same_rows(*ids, texts);
    }
    if (has_blocks()) require_same_rows(blocks, texts);
  }
  bool has_blocks() const { return blocks.raw != nullptr; }

  std::optional<Array> ids;
  Array texts;
  Array blocks;
};

class Ids {
 public:
  explicit Ids(const Side& side) {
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

// None for plain texts. `texts` is a side that has entries, if any has.
std::span<const double> read_weights(const Array& weights, const Array& texts) {
  weights.require_dimensions(1);
  const std::span given(reinterpret_cast<const double*>(weights.dense().bytes.data()),
                        weights.size);
  double total = 0;
  for (size_t i = 0; i < given.size(); ++i) {
    if (!(given[i] > 0)) {
      refuse_option("weights", "positive",
                    weights.present.has(i) ? float8out_internal(given[i]) : "NULL");
    }
    total += given[i];
  }
  if (!std::isfinite(total)) refuse_option("the sum of weights", "finite", "Infinity");
  if (weights.raw != nullptr && texts.size > 0 && given.size() != texts.row_size()) {
    ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
            errmsg("weights has %zu entries, but %s has %zu fields", given.size(), texts.name,
                   texts.row_size()));
  }
  if (texts.dimensions.size() < 2) return {};
  if (!given.empty()) return given;
  const std::span<double> ones = allocate<double>(texts.row_size());
  std::ranges::fill(ones, 1.0);
  return ones;
}

// The kernels tell NULL keys by their slices, which keys that are numbers lack.
Column with_nulls(const Column& keys, const Array& array) {
  if (keys.width == 0) return keys;
  const std::span<Slice> slices = allocate<Slice>(keys.size());
  for (size_t i = 0; i < slices.size(); ++i)
    slices[i] = Slice(i * keys.width, array.present.has(i) ? keys.width : kNone);
  return {keys.bytes, slices};
}

void require_alike(const Side& left, const Side& right) {
  if (left.texts.size == 0 || right.texts.size == 0) return;
  const Array& a = left.texts;
  const Array& b = right.texts;
  if (a.dimensions.size() != b.dimensions.size()) {
    ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
            errmsg("%s has %zu dimensions, but %s has %zu", a.name, a.dimensions.size(), b.name,
                   b.dimensions.size()));
  }
  if (a.row_size() != b.row_size()) {
    ereport(
        ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
        errmsg("%s has %zu fields, but %s has %zu", a.name, a.row_size(), b.name, b.row_size()));
  }
  if (left.has_blocks() != right.has_blocks()) {
    const bool left_given = left.has_blocks();
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s is given, but %s is NULL", (left_given ? left : right).blocks.name,
                   (left_given ? right : left).blocks.name),
            errhint("Give both or neither."));
  }
}

// With no left side, for the right side's comparison with itself.
Comparison compare(FunctionCallInfo fcinfo, const Side* left, const Side& right,
                   const Array& weights) {
  Comparison comparison{.encoding = server_encoding(), .scoring = read_scoring(fcinfo)};
  if (left != nullptr) left->validate();
  right.validate();
  if (left != nullptr) require_alike(*left, right);
  comparison.weights =
      read_weights(weights, left != nullptr && left->texts.size > 0 ? left->texts : right.texts);
  if (left != nullptr) comparison.left.texts = read_texts(left->texts);
  comparison.right.texts = read_texts(right.texts);

  comparison.blocked = right.has_blocks() && (left == nullptr || left->has_blocks());
  if (comparison.blocked) {
    const KeyColumns keys =
        equality_keys(right.blocks, left == nullptr ? nullptr : &left->blocks, NullKeys::kDistinct);
    comparison.right.blocks = with_nulls(keys.first, right.blocks);
    if (left != nullptr) comparison.left.blocks = with_nulls(keys.second, left->blocks);
  }
  return comparison;
}

// join and best: their arguments are SIDES, then k for best, min_score, LINKAGE and OPTIONS.
Datum match_sides(FunctionCallInfo fcinfo, bool best) {
  const int min_score_at = PG_NARGS() - 6;
  const bool has_ids = min_score_at >= 4;
  const auto read_side = [&](int side, const char* ids, const char* texts, const char* blocks) {
    return Side{has_ids ? std::optional(Array(fcinfo, 2 * side, ids)) : std::nullopt,
                Array(fcinfo, has_ids ? 2 * side + 1 : side, texts),
                Array(fcinfo, min_score_at + 1 + side, blocks)};
  };
  const uint32_t k = best ? int_option(fcinfo, min_score_at - 1, "k", 1) : 0;
  const double min_score = float_option(fcinfo, min_score_at, "min_score", 0, 1);
  const Side left = read_side(0, "left_ids", "left_texts", "left_blocks");
  const Side right = read_side(1, "right_ids", "right_texts", "right_blocks");
  const Array weights(fcinfo, min_score_at + 3, "weights");

  Call call(best ? "jaro_winkler_best" : "jaro_winkler_join");
  const Comparison comparison = compare(fcinfo, &left, right, weights);
  const engine::Job job = best ? engine::Job(jaro_winkler::BestJob{comparison, min_score, k})
                               : engine::Job(jaro_winkler::JoinJob{comparison, min_score});
  Rows rows(fcinfo);
  const Ids left_ids(left);
  const Ids right_ids(right);
  uint32_t previous = kNone;
  int rank = 0;
  call.run<Pair>(job, [&](std::span<const Pair> pairs) {
    constexpr size_t kAhead = 8;
    for (size_t i = 0; i < pairs.size(); ++i) {
      if (i + kAhead < pairs.size()) {
        left_ids.prefetch(pairs[i + kAhead].left);
        right_ids.prefetch(pairs[i + kAhead].right);
      }
      const Pair& pair = pairs[i];
      rank = std::exchange(previous, pair.left) == pair.left ? rank + 1 : 1;
      rows.add({left_ids[pair.left], right_ids[pair.right], present(Float8GetDatum(pair.score)),
                present(Int32GetDatum(rank))});
    }
  });
  return call.finish(0);
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler_join) { return match_sides(fcinfo, false); }

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler_best) { return match_sides(fcinfo, true); }

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler_clusters) {
  const double min_score = float_option(fcinfo, 2, "min_score", 0, 1);
  const Side side{Array(fcinfo, 0, "ids"), Array(fcinfo, 1, "texts"), Array(fcinfo, 3, "blocks")};
  const Array weights(fcinfo, 4, "weights");

  Call call("jaro_winkler_clusters");
  const jaro_winkler::ClustersJob job{compare(fcinfo, nullptr, side, weights), min_score};
  Rows rows(fcinfo);
  const Ids ids(side);
  uint32_t position = 0;
  call.run<jaro_winkler::Membership>(
      job, [&](std::span<const jaro_winkler::Membership> memberships) {
        for (const auto& [first, size] : memberships) {
          rows.add({ids[position++], ids[first], present(UInt32GetDatum(size))});
        }
      });
  return call.finish(0);
}

}  // namespace pgk::postgres
