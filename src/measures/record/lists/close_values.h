// For each value of a scan's queries in one field: the targets' values that are close to it.
#pragma once

#include "measures/record/lists/field.h"
#include "measures/record/lists/route.h"

namespace pgk::record::lists {

class CloseValues {
 public:
  // At the peak of their making.
  static constexpr size_t kBytesPerPair = 5 * sizeof(search::Pair);

  // Keeps `queries`. It goes less deep if that would take more than `most_pairs`.
  CloseValues(Context& context, const Rules& rules, const ListedField& field,
              const FieldLosses& losses, const Values& queries, size_t depth, size_t most_pairs);

  size_t depth() const { return depth_; }
  std::span<const Close> all() const { return close_; }
  // At each depth from 0; none if the query's field is NULL.
  std::span<const Reach> reach_of(uint32_t query) const {
    const uint32_t value = queries_.of(query);
    return value == kNone ? std::span<Reach>() : reaches_.subspan(value * (depth_ + 1), depth_ + 1);
  }

 private:
  const Values& queries_;
  size_t depth_;
  Buffer<Close> close_;
  Buffer<Reach> reaches_;
};

}  // namespace pgk::record::lists
