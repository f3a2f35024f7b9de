// Lists pairs as a nested loop would, within blocks, for rows of certain kinds.
#pragma once

#include "postgres/join/executor/block_chains.h"
#include "search/batch.h"

namespace pgk::postgres::join {

class PairLoop {
 public:
  // Each outer row of the first kinds goes with each inner row of the second.
  struct Rule {
    RowKinds outer;
    RowKinds inner;
  };

  PairLoop(const HeldRows& outer, const HeldRows& inner) : outer_(outer), inner_(inner) {}

  void forget_inner_rows() { chains_.forget(); }

  void begin(Rule rule) {
    const RowKinds present = rule.inner & inner_.kinds();
    query_ = present == 0 || (rule.outer & outer_.kinds()) == 0 ? outer_.size() : 0;
    target_ = kNone;
    outer_kinds_ = rule.outer;
    if (query_ == outer_.size()) return;
    if (std::exchange(linked_kinds_, present) != present) chains_.forget();
    chains_.link(inner_, present);
  }

  // Leaves an outer row as soon as it is not is_open(row). The pair has no score.
  template <class IsOpen>
  std::optional<search::Pair> next(const IsOpen& is_open) {
    for (; query_ < outer_.size(); ++query_, target_ = kNone) {
      CHECK_FOR_INTERRUPTS();
      if ((bit(outer_.kind(query_)) & outer_kinds_) == 0 || !is_open(query_)) continue;
      target_ = target_ == kNone ? chains_.first(outer_.block(query_)) : chains_.after(target_);
      if (target_ != kNone) return search::Pair{query_, target_, search::kRejected};
    }
    return std::nullopt;
  }

 private:
  const HeldRows& outer_;
  const HeldRows& inner_;
  BlockChains chains_;
  RowKinds linked_kinds_ = 0;
  RowKinds outer_kinds_ = 0;
  uint32_t query_ = 0;
  uint32_t target_ = kNone;
};

}  // namespace pgk::postgres::join
