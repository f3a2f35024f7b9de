#include "postgres/join/executor/head_start.h"

namespace pgk::postgres::join {
namespace {

// After this many pairs for each inner row, starting a search adds under half to the time so far.
constexpr double kPairsPerInnerRow = 3;
// A search takes as long for each outer row, even if its first candidate matches.
constexpr double kPairsPerOuterRow = 12;
// Fewer rows do not tell how soon the others will find their match.
constexpr size_t kSampledRows = 64;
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
  const bool has_many_rows = static_cast<double>(rows_to_follow) > kUnlucky * kSampledRows;
  const bool is_sampling = tests_existence_ && has_many_rows && rows_ < kSampledRows;
  return is_sampling || static_cast<double>(pairs_of_run_) + expected <= kPairsOfAnyRun ||
         static_cast<double>(pairs_) + expected <= affordable_pairs(rows_to_follow);
}

double HeadStart::affordable_pairs(size_t rows_to_follow) const {
  const size_t outer_rows = tests_existence_ ? rows_ + rows_to_follow : 0;
  return kPairsPerInnerRow * inner_.expected_rows() +
         kPairsPerOuterRow * static_cast<double>(outer_rows);
}

void HeadStart::begin(uint32_t outer_row, size_t rows_to_follow) {
  most_pairs_ = rows_to_follow == 0 ? get_float8_infinity()
                                    : static_cast<double>(pairs_of_run_) +
                                          kUnlucky * affordable_pairs(rows_to_follow) /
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
