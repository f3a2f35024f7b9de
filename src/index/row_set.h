// Places in a table, at about a bit each where they are dense.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "index/format.h"

namespace pgk::index {

class RowSet {
 public:
  void add(Row row) {
    recent_.push_back(row);
    if (recent_.size() == kMostRecent) settle();
  }

  bool contains(Row row) {
    settle();
    const auto found = words_.find(word_of(row));
    return found != words_.end() && (found->second & bit_of(row)) != 0;
  }

  void clear() {
    recent_.clear();
    if (!words_.empty()) words_ = Words();
  }

 private:
  using Words = boost::unordered_flat_map<uint64_t, uint64_t>;

  // Most sets are small and never asked, and those take no hashing.
  static constexpr size_t kMostRecent = 1024;

  static uint64_t word_of(Row row) {
    return uint64_t{row.block_high} << 32 | uint64_t{row.block_low} << 16 | row.item / 64;
  }
  static uint64_t bit_of(Row row) { return uint64_t{1} << row.item % 64; }

  void settle() {
    for (const Row row : recent_) words_[word_of(row)] |= bit_of(row);
    recent_.clear();
  }

  std::vector<Row> recent_;
  Words words_;
};

}  // namespace pgk::index
