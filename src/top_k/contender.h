// The order of contenders, for both devices.
#pragma once

#include <cstring>

#include "top_k/job.h"

namespace pgk::top_k {

struct Contender {
  uint64_t key;  // greater for a better score
  uint32_t group;
  uint32_t position;
};

// Worse than any real contender.
constexpr Contender kNoContender{0, 0, kNone};

struct Better {
  PGK_HOST_DEVICE bool operator()(const Contender& a, const Contender& b) const {
    return a.key != b.key ? a.key > b.key : a.position < b.position;
  }
};

struct InResultOrder {
  PGK_HOST_DEVICE bool operator()(const Contender& a, const Contender& b) const {
    return a.group != b.group ? a.group < b.group : Better()(a, b);
  }
};

// Whether sorted[i] is among the first k of its group.
PGK_HOST_DEVICE bool is_picked(const Contender* sorted, size_t i, size_t k) {
  return i < k || sorted[i - k].group != sorted[i].group;
}

constexpr uint64_t kSignBit = uint64_t{1} << 63;

// PostgreSQL's order: -0 equals 0, and every NaN is greatest.
PGK_HOST_DEVICE uint64_t float_key(double value) {
  if (value != value) return UINT64_MAX;
  value += 0.0;
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits ^ ((0 - (bits >> 63)) | kSignBit);
}

PGK_HOST_DEVICE uint64_t ascending_key(const Scores& scores, size_t i) {
  const void* values = scores.values.bytes.data();
  const bool wide = scores.values.width == 8;
  if (scores.floating) {
    return float_key(wide ? static_cast<const double*>(values)[i]
                          : static_cast<const float*>(values)[i]);
  }
  if (wide) return static_cast<const int64_t*>(values)[i] ^ kSignBit;
  if (scores.values.width == 4) return int64_t{static_cast<const int32_t*>(values)[i]} ^ kSignBit;
  if (scores.values.width == 2) return int64_t{static_cast<const int16_t*>(values)[i]} ^ kSignBit;
  return 0;
}

PGK_HOST_DEVICE uint64_t score_key(const Scores& scores, size_t i) {
  return ascending_key(scores, i) ^ (0 - uint64_t{scores.lowest_first});
}

PGK_HOST_DEVICE Contender contender_at(const Scores& scores, uint32_t position, uint32_t group) {
  if (!scores.present.has(position)) return {0, group, position | kUnscored};
  return {score_key(scores, position), group, position};
}

}  // namespace pgk::top_k
