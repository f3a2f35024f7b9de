// Lists pairs as a nested loop would, within blocks, for rows of certain kinds.
#pragma once

#include "postgres/join/executor/block_chains.h"
#include "runtime/range.h"
#include "search/batch.h"

namespace pgk::postgres::join {

class PairLoop {
 public:
  // Each outer row of the first kinds goes with each inner row of the second.
  struct Rule {
    RowKinds outer;
    RowKinds inner;
    bool ignores_blocks = false;

    bool operator==(const Rule&) const = default;
  };

  PairLoop(const HeldRows& outer, const HeldRows& inner) : outer_(outer), inner_(inner) {}

  void forget_inner_rows() { chains_.release(); }

  void begin(Rule rule, Range rows) {
    const Rule linked{0, rule.inner & inner_.kinds(), rule.ignores_blocks};
    queries_ = linked.inner == 0 || (rule.outer & outer_.kinds()) == 0 ? Range{} : rows;
    target_ = kNone;
    outer_kinds_ = rule.outer;
    if (queries_.empty()) return;
    if (std::exchange(linked_, linked) != linked) chains_.forget();
    chains_.link(inner_, linked.inner, linked.ignores_blocks);
  }

  // Leaves an outer row as soon as it is not is_open(row). The pair has no score.
  template <class IsOpen>
  std::optional<search::Pair> next(const IsOpen& is_open) {
    for (uint32_t& query = queries_.begin; !queries_.empty(); ++query, target_ = kNone) {
      CHECK_FOR_INTERRUPTS();
      if ((bit(outer_.kind(query)) & outer_kinds_) == 0 || !is_open(query)) continue;
      target_ = target_ == kNone ? chains_.first(outer_.block(query)) : chains_.after(target_);
      if (target_ != kNone) return search::Pair{query, target_, search::kRejected};
    }
    return std::nullopt;
  }

 private:
  const HeldRows& outer_;
  const HeldRows& inner_;
  BlockChains chains_;
  Rule linked_{};
  RowKinds outer_kinds_ = 0;
  Range queries_{};
  uint32_t target_ = kNone;
};

}  // namespace pgk::postgres::join
