// The arguments that join, best and clusters share, checked and read for the search.
#pragma once

#include <optional>

#include "measures/comparison.h"
#include "postgres/values/arrays.h"

namespace pgk::postgres {

// One side's arguments. Without ids, an entry's id is its position.
struct SideArguments {
  bool has_blocks() const { return !blocks.is_null(); }
  void read() {
    if (ids) ids->read();
    texts.read();
    blocks.read();
  }

  std::optional<Array> ids;
  Array texts;
  Array blocks;
};

struct SearchInput {
  measures::Comparison comparison;
  Side queries;  // the left side
  Side targets;
};

// With no left side, for the right side's comparison with itself.
SearchInput read_sides(FunctionCallInfo fcinfo, const SideArguments* left,
                       const SideArguments& right, const Array& weights);
// The same, with the same errors, for a right side that is resident and need not have been read.
// It leaves the targets empty. Any blocks must have byte keys.
SearchInput read_left_side(FunctionCallInfo fcinfo, const SideArguments& left,
                           const SideArguments& right, const Array& weights);

}  // namespace pgk::postgres
