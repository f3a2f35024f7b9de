// Counts each outer row's pairs, as they come in the order of their scores.
#pragma once

#include "postgres/join/executor/growing_array.h"
#include "search/batch.h"

namespace pgk::postgres::join {

struct Quota {
  uint32_t pairs = search::kEvery;
  bool with_ties = false;  // and all that have the last one's score

  bool is_limited() const { return pairs != search::kEvery; }
};

class Quotas {
 public:
  void reset(Quota quota, size_t rows) {
    quota_ = quota;
    counts_.assign(quota.is_limited() ? rows : 0, {});
    last_scores_.assign(quota.with_ties ? rows : 0, 0);
  }

  const Quota& quota() const { return quota_; }
  bool is_open(uint32_t row) const { return !quota_.is_limited() || counts_[row].taken != kClosed; }
  void close(uint32_t row) { counts_[row].taken = kClosed; }

  // Whether a pair would be within the quota. If not, no later one is.
  bool has_room(const search::Pair& pair) {
    if (quota_.with_ties && counts_[pair.query].taken >= quota_.pairs &&
        pair.score != last_scores_[pair.query]) {
      close(pair.query);
    }
    return is_open(pair.query);
  }

  // Returns its rank, from 1.
  uint32_t take(const search::Pair& pair) {
    const uint32_t rank = ++counts_[pair.query].taken;
    if (rank == quota_.pairs && quota_.with_ties) last_scores_[pair.query] = pair.score;
    if (rank == quota_.pairs && !quota_.with_ties) close(pair.query);
    return rank;
  }

  // The pairs that the search has offered the row in this round, taken or not.
  uint32_t& offered(uint32_t row) { return counts_[row].offered; }

 private:
  static constexpr uint32_t kClosed = UINT32_MAX;
  struct Counts {
    uint32_t taken;
    uint32_t offered;
  };

  Quota quota_;
  GrowingArray<Counts> counts_;
  GrowingArray<double> last_scores_;
};

}  // namespace pgk::postgres::join
