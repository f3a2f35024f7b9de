// The pairs that a model is learnt from: each sampled row with its neighbours, among which are its
// matches; and with rows drawn from all the rest, which stand for those.
#pragma once

#include "linkage/learning/profile.h"

namespace pgk::linkage {

struct RowPair {
  uint32_t a;
  uint32_t b;

  auto operator<=>(const RowPair&) const = default;
};

struct TrainingPair {
  RowPair rows;
  float mass = 1;  // the pairs that it stands for
  float cosine = 0;
  bool is_mutual = false;      // each is the other's nearest
  bool is_unrivalled = false;  // and far nearer than any other
};

struct TrainingPairs {
  TrainingPairs(Context& context, const Population& population, std::span<const Profile> profiles);

  static size_t most_for(size_t rows);

  Buffer<TrainingPair> all;
  size_t near = 0;  // so many come first
};

}  // namespace pgk::linkage
