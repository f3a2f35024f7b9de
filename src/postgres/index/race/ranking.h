// The places of the rival's best rows. For use from C++.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "index/search/search.h"

namespace pgk::postgres::fuzzy {

class Ranking {
 public:
  // When it has that many, it keeps the better half.
  void reset(size_t capacity) {
    hits_.clear();
    capacity_ = capacity;
    best_dropped_.reset();
  }
  size_t capacity() const { return capacity_; }
  bool has_dropped_some() const { return best_dropped_.has_value(); }

  void add(const index::Hit& hit) {
    if (best_dropped_ && hit.score <= *best_dropped_) return;
    hits_.push_back(hit);
    if (hits_.size() < capacity_) return;
    const auto middle = hits_.begin() + static_cast<ptrdiff_t>(capacity_ / 2);
    std::ranges::nth_element(hits_, middle, std::greater(), &index::Hit::score);
    best_dropped_ = middle->score;
    hits_.erase(middle, hits_.end());
  }

  void finish() { std::ranges::make_heap(hits_, comes_later); }

  std::optional<index::Row> take_best() {
    if (hits_.empty()) return std::nullopt;
    std::ranges::pop_heap(hits_, comes_later);
    const index::Row best = hits_.back().row;
    hits_.pop_back();
    return best;
  }

 private:
  // Rows that tie are fetched in the table's order, which is the quickest.
  static constexpr auto comes_later = [](const index::Hit& a, const index::Hit& b) {
    return a.score < b.score || (a.score == b.score && b.row < a.row);
  };

  std::vector<index::Hit> hits_;
  size_t capacity_ = 0;
  std::optional<double> best_dropped_;
};

}  // namespace pgk::postgres::fuzzy
