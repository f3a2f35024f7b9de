// The rows of group_top_k: numbers each group's entries, and pads the groups that are short.
#pragma once

#include <optional>

#include "postgres/support/shortlist.h"
#include "postgres/values/ordering.h"
#include "postgres/values/rows.h"
#include "postgres/values/type.h"

namespace pgk::postgres {

class GroupRows {
 public:
  struct Shape {
    Type object;
    Type score;
    int k;
    bool pad;
  };

  // With an ordering, a group is given all its entries in the order of their positions, and the
  // best k are chosen here.
  GroupRows(Rows& rows, const Shape& shape, Ordering* ordering)
      : rows_(rows), shape_(shape), ordering_(ordering), shortlist_(shape.k) {}

  // The values of a group must last until it ends.
  void begin(NullableDatum group) {
    group_ = group;
    is_open_ = true;
  }

  // keep(value, type) gives a value that lasts, and is called only where one is needed.
  template <class Keep>
  void add(NullableDatum object, NullableDatum score, const Keep& keep) {
    if (ordering_ == nullptr) return write(object, score);
    shortlist_.offer({object, score, offered_++}, Better{*ordering_}, CurrentMemoryContext,
                     [&](const Candidate& kept) {
                       return Candidate{keep(kept.object, shape_.object),
                                        keep(kept.score, shape_.score), kept.number};
                     });
  }

  // Of the group that was last begun, unless it has ended.
  void end() {
    if (!std::exchange(is_open_, false)) return;
    if (ordering_ != nullptr) {
      heap_sort(shortlist_.items(), Better{*ordering_});
      for (const Candidate& best : shortlist_.items()) write(best.object, best.score);
      shortlist_.clear();
    }
    while (shape_.pad && rank_ < shape_.k) {
      if (!zeros_) {
        zeros_ = {shape_.object.zero(), shape_.score.zero()};
        shape_.object.check((*zeros_)[0]);
        shape_.score.check((*zeros_)[1]);
      }
      write((*zeros_)[0], (*zeros_)[1]);
    }
    rank_ = 0;
    offered_ = 0;
  }

 private:
  struct Candidate {
    NullableDatum object;
    NullableDatum score;
    uint32_t number;
  };

  struct Better {
    Ordering& ordering;
    bool operator()(const Candidate& a, const Candidate& b) const {
      const int order = ordering.compare(a.score, b.score);
      return order != 0 ? order < 0 : a.number < b.number;
    }
  };

  void write(NullableDatum object, NullableDatum score) {
    rows_.add({group_, present(Int32GetDatum(++rank_)), object, score});
  }

  Rows& rows_;
  Shape shape_;
  Ordering* ordering_;
  Shortlist<Candidate> shortlist_;
  std::optional<std::array<NullableDatum, 2>> zeros_;
  NullableDatum group_{};
  bool is_open_ = false;
  uint32_t offered_ = 0;
  int rank_ = 0;
};

}  // namespace pgk::postgres
