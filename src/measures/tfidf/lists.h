// For each trigram of the targets, a list of those that have it.
//
// A trigram is known by its rank, the rarest for its weight first. A target is known by its place
// in the order of block and mass, so that a cutoff leaves one stretch of each list.
#pragma once

#include "measures/tfidf/weights.h"
#include "runtime/flat_map.h"
#include "runtime/range.h"
#include "text/distinct_texts.h"

namespace pgk::tfidf {

struct Target {
  Mass mass;
  Range trigrams;  // in `ranks`
  uint32_t text;   // its number among the distinct texts
  uint32_t entry;
};

// As both devices read them.
struct ListsView {
  const Target* targets;   // by place
  const float* norms;      // by place
  const uint32_t* ranks;   // of each target's trigrams, once each
  const uint32_t* masses;  // by rank
  const uint32_t* starts;  // of each rank's list in `places`, and the end of the last
  const uint32_t* places;  // ascending in each list
};

struct Query {
  Mass mass;
  Mass listed;    // that of its trigrams which some target has
  uint32_t size;  // how many those are
};

class Lists {
 public:
  // Keeps `weights` and `texts`. Unless `inverts`, it has no lists, and serves only for scoring.
  Lists(Context& context, const Weights& weights, const DistinctTexts& texts, bool inverts);

  // For admission, of a side whose trigrams the model has mostly seen.
  static size_t bytes(const Weights& weights, const Side& targets);

  // Writes the ranks of a text's trigrams, ascending and once each; at most one for each letter.
  // `strangers` is scratch.
  Query read_query(Symbols text, uint32_t* ranks, std::vector<Trigram>& strangers) const;
  // The places of all blocks that these texts are in.
  Range places_of(Range texts) const;
  // Whether a query against those places is worth its lists, and can use them.
  bool serves(const Query& query, Range places) const;

  ListsView view() const {
    return {targets.data(), norms.data(),  ranks.data(),
            masses.data(),  starts.data(), places.data()};
  }

  Buffer<Target> targets;
  Buffer<float> norms;
  Buffer<uint32_t> ranks;
  Buffer<uint32_t> masses;
  Buffer<uint32_t> starts;
  Buffer<uint32_t> places;
  Buffer<uint32_t> by_entry;  // each block's places, in the order of their entries

 private:
  using Numbers = FlatMap<Trigram, uint32_t>;

  void rank_trigrams(Context& context);
  void read_targets(Context& context);
  void sort_targets(Context& context);
  void order_by_entry(Context& context);
  void invert(Context& context);

  const Weights& weights_;
  const DistinctTexts& texts_;
  Numbers rank_of_;
};

// A set of ranks.
class RankSet {
 public:
  RankSet(Memory& memory, size_t ranks) : words_(memory, ceil_div(ranks, 64)) {}

  bool has(uint32_t rank) const { return (words_[rank / 64] >> rank % 64 & 1) != 0; }
  void add(uint32_t rank) { words_[rank / 64] |= uint64_t{1} << rank % 64; }
  // `all` is what it holds.
  void clear(std::span<const uint32_t> all) {
    for (const uint32_t rank : all) words_[rank / 64] = 0;
  }

 private:
  Buffer<uint64_t> words_;
};

}  // namespace pgk::tfidf
