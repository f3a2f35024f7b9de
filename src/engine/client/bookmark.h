// How far a reader has come in a batch's pairs, so that it can go on in a new session without
// losing or repeating one. That rests on the order which search/session.h promises.
#pragma once

#include <utility>
#include <vector>

#include "search/batch.h"

namespace pgk::engine {

class Bookmark {
 public:
  void begin(const search::Batch& batch) {
    batch_ = batch;
    unfinished_.assign(batch.queries.wanted.bits.begin(), batch.queries.wanted.bits.end());
    unfinished_.resize(ceil_div(batch.queries.size(), 8), UINT8_MAX);
    current_ = {};
    interrupted_.clear();
  }

  // Of the next pairs, moves those that the reader has not had to the front, and returns them.
  std::span<search::Pair> pass(std::span<search::Pair> pairs) {
    size_t kept = 0;
    for (const search::Pair& pair : pairs) {
      if (pair.query != current_.query) move_to(pair.query);
      if (++seen_ <= current_.read) continue;
      ++current_.read;
      pairs[kept++] = pair;
    }
    return pairs.first(kept);
  }

  // What to ask the next session. It is valid until pairs are passed.
  search::Batch rest() {
    if (current_.query != kNone) interrupted_.push_back(std::exchange(current_, {}));
    search::Batch rest = batch_;
    rest.queries.wanted = {unfinished_};
    return rest;
  }

 private:
  struct Place {
    uint32_t query = kNone;
    uint32_t read = 0;
  };

  void move_to(uint32_t query) {
    if (current_.query != kNone) unfinished_[current_.query / 8] &= ~(1U << current_.query % 8);
    current_ = {query};
    seen_ = 0;
    const auto earlier = std::ranges::find(interrupted_, query, &Place::query);
    if (earlier == interrupted_.end()) return;
    current_ = *earlier;
    interrupted_.erase(earlier);
  }

  search::Batch batch_;
  std::vector<uint8_t> unfinished_;
  Place current_;
  uint32_t seen_ = 0;  // of the current query's pairs, in this session
  std::vector<Place> interrupted_;
};

}  // namespace pgk::engine
