// Finds rows that are near to a row by the cosine of all of its trigrams, whatever their fields.
// That needs no model, and most matches are among the nearest.
//
// It is not exact: a row reads only the lists of its rarest trigrams and whole values. But no order
// of rows and no number of threads changes what it finds.
#pragma once

#include "linkage/learning/profile.h"

namespace pgk::linkage {

struct Neighbour {
  uint32_t row;  // kNone fills the places that are left over
  float cosine;
};

class NeighbourIndex {
 public:
  NeighbourIndex(Context& context, const Population& population, std::span<const Profile> profiles);

  // `count` for each row, the nearest first.
  Buffer<Neighbour> find(std::span<const uint32_t> rows, size_t count) const;

  static size_t bytes(size_t rows, size_t fields, size_t letters, size_t threads);

 private:
  class Reader;
  class Search;

  bool is_trigram(uint32_t token) const { return token >> bits_ == 0; }
  bool has_list(uint32_t token) const { return starts_[token + 1] > starts_[token]; }

  Context& context_;
  const Population& population_;
  std::vector<uint32_t> fields_;
  std::vector<std::vector<Bytes>> placeholders_;  // of each of those
  const int bits_;                                // of a token's hash
  Buffer<float> masses_;                          // by token
  Buffer<uint32_t> starts_;
  Buffer<uint32_t> lists_;
  Buffer<float> inverse_norms_;  // by row
};

}  // namespace pgk::linkage
