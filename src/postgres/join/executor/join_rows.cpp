// The stages of a Fuzzy Join that give rows.
#include "postgres/join/executor/join.h"

namespace pgk::postgres::join {

void Join::compute_outputs() const {
  int column = tuple_.first_output();
  for (ExprState* const output : Items<ExprState>(outputs_))
    tuple_.set(column++, tuple_.evaluate(output));
}

// Whether the pair in the scan tuple gives a row.
bool Join::accept(uint32_t outer_row) {
  if (plan_.tests_existence() && matched_outer_.has(outer_row)) return false;
  if (!tuple_.passes(output_filter_)) return false;
  matched_outer_.add(outer_row);
  return plan_.type != JOIN_ANTI;
}

bool Join::next_from_nested_loop() const {
  if (!loop_.next()) return false;
  if (shows_score_) scores_.compute();
  return true;
}

bool Join::next_of_head_start() {
  const uint32_t row = stretch_.begin;
  while (!plan_.tests_existence() || !matched_outer_.has(row)) {
    const std::optional<uint32_t> match = head_start_.next();
    if (!match) break;
    if (plan_.keeps_unmatched(kInner)) matched_inner_.add_anywhere(*match);
    if (accept(row)) return true;
  }
  return false;
}

bool Join::next_pair() {
  while (const std::optional<Match> match = matchers_.next()) {
    const size_t position = inner_.position() + match->inner;
    if (ranker_.is_in_use()) {
      ranker_.add(match->outer, position, matchers_.current());
    } else if (!plan_.is_subquery() || match->rank > range_.skipped) {
      if (plan_.keeps_unmatched(kInner)) matched_inner_.add_anywhere(position);
      compute_outputs();
      if (accept(match->outer)) return true;
    }
  }
  return false;
}

bool Join::next_ranked() {
  while (const std::optional<uint32_t> row = ranker_.next_outer_row()) {
    if (plan_.keeps_outer_order && next_unmatched_outer(*row)) return true;
    ranker_.take();
    outer_.show(*row);
    compute_outputs();
    if (accept(*row)) return true;
  }
  return false;
}

bool Join::next_only_match() {
  constexpr size_t kAhead = 8;
  if (next_row_ == stretch_.end) return false;
  const uint32_t row = next_row_++;
  const std::span<const search::Pair> matches = only_matches_.items().subspan(row - stretch_.begin);
  if (matches.size() > kAhead && matches[kAhead].query != kNone)
    inner_.rows().prefetch(matches[kAhead].target);
  if (matches[0].query != kNone) {
    test_.show(row, matches[0].target);
    scores_.show(matches[0].score);
    scores_.complete();
    compute_outputs();
    if (accept(row)) return true;
  }
  show_unmatched(kOuter, row);
  return true;
}

bool Join::next_rechecked() {
  while (next_row_ < stretch_.end) {
    tuple_.next_row();
    outer_.show(next_row_++);
    if (recheck_.show_row() && accept(next_row_ - 1)) return true;
  }
  return false;
}

void Join::show_unmatched(SideIndex side, size_t row) const {
  tuple_.next_row();
  (side == kOuter ? outer_ : inner_).show(row);
  tuple_.blank(side == kOuter ? kInner : kOuter);
  // The query may ask for the score, which coalesce() can give a value even now.
  if (!plan_.is_subquery() && IS_OUTER_JOIN(plan_.type) && (shows_score_ || filters_by_score_))
    scores_.compute();
}

bool Join::next_unmatched_outer(uint32_t end) {
  while (plan_.keeps_unmatched(kOuter) && next_row_ < end) {
    const size_t row = next_row_++;
    if (matched_outer_.has(row)) continue;
    show_unmatched(kOuter, row);
    return true;
  }
  return false;
}

bool Join::next_unmatched_inner() {
  for (;; next_row_ = 0) {
    matched_inner_.widen(inner_.rows_read());
    while (next_row_ < inner_.rows().size()) {
      const size_t row = next_row_++;
      if (matched_inner_.has(inner_.position() + row)) continue;
      show_unmatched(kInner, row);
      return true;
    }
    if (!parts_.has_next_part()) return false;
    read_next_part(false);
  }
}

}  // namespace pgk::postgres::join
