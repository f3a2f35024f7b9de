#include "postgres/functions/sides.h"

#include "postgres/values/equality.h"
#include "postgres/values/options.h"
#include "postgres/values/records.h"
#include "postgres/values/texts.h"

namespace pgk::postgres {
namespace {

void require_consistent(const SideArguments& side) {
  side.texts.require_dimensions(2);
  side.blocks.require_dimensions(1);
  if (side.ids) {
    side.ids->require_dimensions(1);
    require_same_rows(*side.ids, side.texts);
  }
  if (side.has_blocks()) require_same_rows(side.blocks, side.texts);
}

// The kernels tell NULL keys by their slices, which keys that are numbers lack.
Column with_nulls(const Column& keys, const Array& array) {
  if (keys.width == 0) return keys;
  const std::span<Slice> slices = allocate<Slice>(keys.size());
  for (size_t i = 0; i < slices.size(); ++i)
    slices[i] = Slice(i * keys.width, array.present.has(i) ? keys.width : kNone);
  return {keys.bytes, slices};
}

void require_alike(const SideArguments& left, const SideArguments& right) {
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

// Checks the sides' shapes, and reads the options and the left texts.
SearchInput begin_sides(FunctionCallInfo fcinfo, const SideArguments* left,
                        const SideArguments& right, const Array& weights) {
  const jaro_winkler::Formula formula = read_jaro_winkler(fcinfo);
  if (left != nullptr) require_consistent(*left);
  require_consistent(right);
  if (left != nullptr) require_alike(*left, right);
  const Array& texts = left != nullptr && left->texts.size > 0 ? left->texts : right.texts;
  const MeanOfFields mean(texts.size > 0 ? texts.row_size() : weights.size, formula);
  mean.read_weights(weights, texts.name);

  SearchInput sides{{jaro_winkler::Measure(formula), server_encoding()}};
  if (texts.dimensions.size() == 2) {
    sides.comparison.choice = record::Measure(mean.rules());
    sides.queries.field_count = sides.targets.field_count = mean.fields.size();
  }
  if (left != nullptr) sides.queries.texts = read_texts(left->texts);
  return sides;
}

}  // namespace

SearchInput read_sides(FunctionCallInfo fcinfo, const SideArguments* left,
                       const SideArguments& right, const Array& weights) {
  SearchInput sides = begin_sides(fcinfo, left, right, weights);
  sides.targets.texts = read_texts(right.texts);
  // An empty left side may lack blocks. The targets, which may be kept for others, have theirs.
  if (right.has_blocks()) {
    const Array* const others = left != nullptr && left->has_blocks() ? &left->blocks : nullptr;
    const KeyColumns keys = equality_keys(right.blocks, others, NullKeys::kDistinct);
    sides.targets.blocks = with_nulls(keys.first, right.blocks);
    if (others != nullptr) sides.queries.blocks = with_nulls(keys.second, *others);
  }
  return sides;
}

SearchInput read_left_side(FunctionCallInfo fcinfo, const SideArguments& left,
                           const SideArguments& right, const Array& weights) {
  SearchInput sides = begin_sides(fcinfo, &left, right, weights);
  if (left.has_blocks() && right.has_blocks()) {
    sides.queries.blocks =
        with_nulls(equality_keys(left.blocks, nullptr, NullKeys::kDistinct).first, left.blocks);
  }
  return sides;
}

}  // namespace pgk::postgres
