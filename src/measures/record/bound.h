// The bound on a record's score. It counts what each field loses of its highest gain, as a share of
// what all of them can lose. A record reaches a cutoff only if those losses are within its
// allowance.
//
// Sketches bound the m symbols that two fields of lengths la and lb can pair off. Each bit that the
// query has and the target lacks is one unpaired symbol. Those of a sketch's two words are laid
// over each other and counted once, which can only miss some, and mostly misses none: the second
// word's features are rare. Then:
// - That bounds the field's gap, what its score lacks of 1: see measures::Gap.
// - The field loses at least its gap times the least slope of its gain, as seen from the top.
// - With a gap that is surely too wide for its first piece, it loses all.
// - A NULL field loses just what its rule says.
//
// The filter adds these losses up in integers, in units of 1 / (3 Sketch::kOne FieldBound::kWhole).
// Inverse lengths round up and shares round down, so a loss is never overstated.
#pragma once

#include "measures/record/score.h"

namespace pgk::record {

// A short signature of one field, with what else the bound needs. All zeros for NULL.
struct alignas(16) Sketch {
  static constexpr int kBits = 64;
  static constexpr int kOne = 1 << 16;

  uint32_t low;
  uint32_t high;
  int32_t inverse_length;  // kOne / length, rounded up
  uint16_t initial;        // equal if the first symbols are
  uint16_t length;

  PGK_HOST_DEVICE bool is_null() const { return inverse_length == 0; }
};

struct alignas(16) FieldBound {
  // The share of a field that has all the weight.
  static constexpr int kWhole = 1 << 12;
  static constexpr int32_t kNever = INT32_MAX;

  FieldBound() = default;
  FieldBound(const Rules& rules, uint32_t number, bool is_often_null);

  uint32_t number = 0;          // of the field
  bool is_jaro = true;          // its gap is of both lengths
  bool has_exceptions = false;  // floors and NULLs are worth their tests
  int32_t share = 0;
  int32_t share_if_bonus = 0;
  int32_t most_kept = kNever;  // a greater loss means a score below the first piece
  int32_t whole_loss = 0;
  int32_t loss_if_null = 0;
};

constexpr double kLossOfAll = 3.0 * Sketch::kOne * FieldBound::kWhole;

PGK_HOST_DEVICE int32_t allowance(const Rules& rules, double cutoff) {
  const double share = rules.allowance(cutoff) / (rules.highest - rules.lowest);
  return static_cast<int32_t>(std::clamp(share, 0.0, 1.0) * kLossOfAll) + 1;
}

// Without its exceptions, Jaro's bound shows only two thirds of what a NULL field loses. This is
// the last third, for all pairs of a query.
PGK_HOST_DEVICE int32_t loss_to_nulls(const Sketch* query, std::span<const FieldBound> fields) {
  int32_t loss = 0;
  for (const FieldBound& field : fields) {
    if (field.is_jaro && !field.has_exceptions && query[field.number].is_null())
      loss += Sketch::kOne * field.share;
  }
  return loss;
}

// What is left of an allowance after the least that a field of query a and target b must lose.
template <bool IsJaro, bool HasExceptions>
PGK_HOST_DEVICE int32_t after_loss(int32_t allowed, const Sketch& a, const Sketch& b,
                                   const FieldBound& field) {
  const int unpaired = count_ones((a.low & ~b.low) | (a.high & ~b.high));
  const int paired = std::min<int>(a.length - unpaired, b.length);
  // The loss's negative, which takes fewer instructions.
  int32_t change = 0;
  if constexpr (IsJaro) {
    change = (paired * (a.inverse_length + b.inverse_length) - 2 * Sketch::kOne) *
             (a.initial == b.initial ? field.share_if_bonus : field.share);
  } else {
    change =
        (paired * std::min(a.inverse_length, b.inverse_length) - Sketch::kOne) * (3 * field.share);
  }
  if constexpr (HasExceptions) {
    if (change < -field.most_kept) change = -field.whole_loss;
    if (a.is_null() || b.is_null()) change = -field.loss_if_null;
  }
  return allowed + change;
}

// Calls use(is_jaro, has_exceptions) with the field's as constants.
template <class Use>
PGK_HOST_DEVICE void with_form_of(const FieldBound& field, const Use& use) {
  const auto with_exceptions = [&](auto is_jaro) {
    field.has_exceptions ? use(is_jaro, std::true_type()) : use(is_jaro, std::false_type());
  };
  field.is_jaro ? with_exceptions(std::true_type()) : with_exceptions(std::false_type());
}

}  // namespace pgk::record
