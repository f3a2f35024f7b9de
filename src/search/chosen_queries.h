// A scan of only some of another scan's queries, in any order.
#pragma once

#include "runtime/parallel.h"
#include "search/scan.h"

namespace pgk::search {

class ChosenQueries {
 public:
  // Keeps `whole` and `numbers`.
  ChosenQueries(Context& context, const Scan& whole, std::span<const uint32_t> numbers)
      : context_(context),
        whole_(whole),
        numbers_(numbers),
        queries_(context, whole.queries, numbers),
        ranges_(chosen(whole.ranges)),
        cutoffs_(chosen(whole.cutoffs)) {}

  // Its progress counts for that part of the whole scan's.
  Scan scan(double part) const {
    return {.queries = queries_,
            .ranges = ranges_,
            .part = Range::of(0, numbers_.size()),
            .lengths = whole_.lengths,
            .prefixes = whole_.prefixes,
            .cutoffs = cutoffs_,
            .keep = whole_.keep,
            .first_found = whole_.first_found,
            .spare_pairs = whole_.spare_pairs,
            .consume = whole_.consume,
            .advance = [this, part](double step) { whole_.advance(step * part); }};
  }

  void hand_back_cutoffs() const {
    context_.for_ranges(whole_.keep > 0 ? numbers_.size() : 0, kGrain,
                        [&](size_t begin, size_t end) {
                          for (size_t i = begin; i < end; ++i)
                            whole_.cutoffs[numbers_[i]] = cutoffs_[i];
                        });
  }

 private:
  template <class T>
  Buffer<std::remove_const_t<T>> chosen(std::span<T> values) const {
    return parallel_map(context_, numbers_.size(), [&](size_t i) { return values[numbers_[i]]; });
  }

  Context& context_;
  const Scan& whole_;
  const std::span<const uint32_t> numbers_;
  const DistinctTexts queries_;
  const Buffer<Range> ranges_;
  const Buffer<double> cutoffs_;
};

}  // namespace pgk::search
