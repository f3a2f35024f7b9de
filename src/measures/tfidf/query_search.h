// Searches the lists for one query at a time, on one core. measures/tfidf/bound.h has the method.
#pragma once

#include "measures/tfidf/bitmaps.h"
#include "measures/tfidf/bound.h"
#include "runtime/pacer.h"
#include "search/scan.h"

namespace pgk::tfidf {

using Pairs = std::pmr::vector<search::Pair>;

// It cannot be used again after it has thrown.
class QuerySearch {
 public:
  QuerySearch(Context& context, const Lists& lists, const Bitmaps& bitmaps);

  void begin(const search::Scan& scan, uint32_t query, Pairs& found);
  // All that the query may be compared with.
  Range places() const { return places_; }

  // Adds the query's best pairs, and returns its cutoff after them.
  double find_best();
  // Adds all its pairs with a window of its places. Or adds none and returns false, if `found`
  // would grow past `most_pairs`.
  bool find_all(Range window, size_t most_pairs);

  uint64_t take_pairs_scored() { return std::exchange(pairs_scored_, 0); }

 private:
  void score_each(Range window);
  void read_lists(Range window);
  std::span<const uint32_t> read_list(Bound& bound, uint32_t rank, float rest, Range places,
                                      int16_t* tallies);
  bool prefers_bitmaps(const Bound& bound, std::span<const uint32_t> ranks, Mass rest,
                       float norm) const;
  void read_bitmaps(Bound& bound, std::span<const uint32_t> ranks, Range places,
                    const int16_t* tallies);
  void score_candidates(Bound& bound);
  void add_strangers();
  double score(const Target& target);
  void offer(const Target& target, double score);

  const Lists& lists_;
  const ListsView view_;
  const Bitmaps& bitmaps_;
  const FindHigh find_high_ = choose_find_high();
  Pacer pacer_;
  RankSet held_;             // the query's
  Buffer<int16_t> tallies_;  // of a window, and of a strip to each side of it
  std::vector<std::span<const uint32_t>> tallied_;
  std::vector<Strip::List> strip_lists_;
  std::vector<uint32_t> candidates_;
  std::vector<uint32_t> ranks_;
  std::vector<Trigram> strangers_;
  uint64_t pairs_scored_ = 0;

  const search::Scan* scan_ = nullptr;
  Query query_{};
  uint32_t entry_ = 0;
  Range texts_{};
  Range places_{};
  double cutoff_ = 0;  // kSatisfied ends the search
  Pairs* found_ = nullptr;
  size_t first_pair_ = 0;  // of the query's in `found_`, which are a heap once there are `keep`
  size_t most_pairs_ = 0;
};

}  // namespace pgk::tfidf
