// Finds targets by the keys of their pieces.
#pragma once

#include "measures/edit/pieces/cuts.h"
#include "runtime/fetch_ahead.h"

namespace pgk::edit {

struct Posting {
  uint32_t target;
  uint32_t features;  // the first word of its signature

  static Posting of(const TextsView& texts, uint32_t text) {
    return {text, texts.summaries<search::Signature>()[text].words[0]};
  }
};

// How many features two texts may not share. A replacement makes two, and an insertion one.
inline int most_unshared(int edits, int length, int other_length) {
  return 2 * edits - std::abs(length - other_length);
}

// Keys that share a bucket are not told apart, which only adds candidates.
class PieceIndex {
 public:
  PieceIndex(Context& context, const Cuts& cuts, const DistinctTexts& targets);

  static size_t bytes(size_t keys) {
    return keys * sizeof(Posting) + (buckets_for(keys) + 1) * sizeof(uint32_t);
  }

  void prefetch(uint64_t key) const { fetch_ahead(&starts_[bucket_of(key)]); }
  std::span<const Posting> find(uint64_t key) const {
    const size_t bucket = bucket_of(key);
    return {postings_.data() + starts_[bucket], postings_.data() + starts_[bucket + 1]};
  }

 private:
  static size_t buckets_for(size_t keys) { return keys / 2 + 1; }
  size_t bucket_of(uint64_t key) const { return (key >> 32) * (starts_.size() - 1) >> 32; }

  Buffer<uint32_t> starts_;  // of each bucket, and the end
  Buffer<Posting> postings_;
};

}  // namespace pgk::edit
