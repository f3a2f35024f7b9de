// One field of the targets: its lists, and the search among its values.
#pragma once

#include "measures/record/lists/device.h"
#include "measures/record/lists/values.h"

namespace pgk::record::lists {

class ListedField {
 public:
  // Its lists are still to be filled.
  ListedField(Context& context, const search::TiledTargets& targets, const Rules& rules,
              size_t number);

  // No other text than itself scores more with one of this size.
  double best_of_others(size_t size) const;
  // The least loss of a target that scores no more than this, or is NULL.
  Loss loss_up_to(const Rules& rules, double score) const;

  bool is_searchable() const { return scanner_ != nullptr; }
  // What make_searchable takes, at most.
  size_t bytes_to_search() const;
  // For queries that meet no target before that one. As a self-join goes on, fewer values are left.
  void make_searchable(Context& context, Device& device, uint32_t first_target);
  // The pairs of values that reach the cutoff, in no order; none if there are more than `most`.
  std::optional<Buffer<search::Pair>> search(Context& context, const Values& queries, double cutoff,
                                             size_t most) const;

  const size_t number;
  const FieldRule& rule;
  ListedValues values;

 private:
  const search::Measure& measure() const;

  const search::TiledTargets& records_;
  const FieldMeasure measure_;
  uint32_t first_target_ = 0;  // the searched values are of targets from here on
  bool may_narrow_ = true;
  std::optional<search::Features> features_;
  std::optional<search::TiledTargets> tiled_;
  std::unique_ptr<search::Scanner> scanner_;
};

}  // namespace pgk::record::lists
