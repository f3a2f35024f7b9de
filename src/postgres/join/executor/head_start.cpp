#include "postgres/join/executor/head_start.h"

namespace pgk::postgres::join {
namespace {

// After this many pairs for each inner row, starting a search adds under half to the time so far.
constexpr double kPairsPerInnerRow = 3;
// Fewer take no longer than one trip to the engine.
constexpr double kPairsOfAnyRun = 2000;
// How far one row may exceed its share of all pairs.
constexpr double kUnlucky = 16;
constexpr size_t kRowsAtOnce = 256;

}  // namespace

bool HeadStart::goes_on(size_t rows_to_follow) const {
  // Rows without a block would have to be tried with all others.
  const RowKinds kinds = outer_.kinds() | inner_.rows().kinds();
  if (has_given_up_ || inner_.state() == InnerRows::kInParts ||
      (kinds & bit(RowKind::kUnblocked)) != 0)
    return false;
  const double expected = share(pairs_, rows_) * static_cast<double>(1 + rows_to_follow);
  return static_cast<double>(pairs_of_run_) + expected <= kPairsOfAnyRun ||
         static_cast<double>(pairs_) + expected <= kPairsPerInnerRow * inner_.expected_rows();
}

void HeadStart::begin(uint32_t outer_row, size_t rows_to_follow) {
  most_pairs_ = rows_to_follow == 0 ? get_float8_infinity()
                                    : static_cast<double>(pairs_of_run_) +
                                          kUnlucky * kPairsPerInnerRow * inner_.expected_rows() /
                                              static_cast<double>(rows_to_follow);
  row_ = outer_row;
  target_ = kNone;
  ++rows_;
  ++pairs_;
  ++pairs_of_run_;
  if (outer_.has_blocks()) chains_.link(inner_.rows(), kPairable);
}

uint32_t HeadStart::next_candidate() {
  if (outer_.has_blocks())
    return target_ == kNone ? chains_.first(outer_.block(row_)) : chains_.after(target_);
  for (uint32_t target = target_ + 1;; ++target) {
    if (target == inner_.rows().size())
      inner_.read_more(std::min<size_t>(target / 4 + 1, kRowsAtOnce));
    if (target == inner_.rows().size()) return kNone;
    if (inner_.rows().kind(target) != RowKind::kExcluded) return target;
  }
}

std::optional<uint32_t> HeadStart::next() {
  if (outer_.kind(row_) == RowKind::kExcluded) return std::nullopt;
  while ((target_ = next_candidate()) != kNone) {
    ++pairs_;
    has_given_up_ = static_cast<double>(++pairs_of_run_) > most_pairs_;
    if (has_given_up_) break;
    if (test_.passes_unscored(row_, target_)) return target_;
  }
  return std::nullopt;
}

void HeadStart::forget_inner_rows() {
  chains_.release();
  rows_ = pairs_ = 0;
}

}  // namespace pgk::postgres::join
