// What a numeric or boolean expression may give, over some set of rows. It never leaves out a value
// that SQL could compute, and may include some that it cannot.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "postgres/support/server.h"

namespace pgk::postgres {

// SQL's types, by how they round.
enum class Number { kBoolean, kInteger, kReal, kDouble, kDecimal };

std::optional<Number> number_of(Oid type);

struct Possible {
  static Possible exactly(double value) { return between(value, value); }
  // With an end that is not finite, any number at all, NaN too.
  static Possible between(double low, double high) {
    const bool is_finite = std::isfinite(low) && std::isfinite(high);
    return is_finite ? Possible{low, high} : Possible{-INFINITY, INFINITY};
  }
  static Possible truth(bool may_be_false, bool may_be_true) {
    return {may_be_false ? 0.0 : 1.0, may_be_true ? 1.0 : 0.0};
  }
  static Possible null() { return {.may_be_null = true}; }
  static Possible any(Number number);
  // The type is one that number_of() knows.
  static Possible of(NullableDatum value, Oid type);

  bool has_values() const { return low <= high; }
  bool is_wild() const { return has_values() && std::isinf(low); }
  bool includes(double value) const { return low <= value && value <= high; }
  double magnitude() const { return has_values() ? std::max(-low, high) : 0; }
  // Of a condition: whether it must be tested.
  bool may_hold() const { return includes(1) || may_fail; }

  Possible operator|(const Possible& other) const {
    if (!has_values() || !other.has_values())
      return has_values() ? with_flags_of(other) : other.with_flags_of(*this);
    return Possible{std::min(low, other.low), std::max(high, other.high), may_be_null, may_fail}
        .with_flags_of(other);
  }
  Possible with_flags_of(const Possible& other) const {
    return {low, high, may_be_null || other.may_be_null, may_fail || other.may_fail};
  }
  Possible without_null() const { return {low, high, false, may_fail}; }
  // Wider by so many times each end.
  Possible padded(double share) const;
  // Of results that were computed as doubles: as this type would have them.
  Possible rounded_as(Number number) const;

  bool operator==(const Possible&) const = default;

  double low = INFINITY;
  double high = -INFINITY;
  bool may_be_null = false;
  bool may_fail = false;  // as by a division by zero
};

// The nearest double, or an infinity.
double to_double(Datum value, Oid type);

// A cast of a real to numeric keeps six digits, and one of a double fifteen.
constexpr double kRealError = 1e-5;
constexpr double kDoubleError = 1e-13;

}  // namespace pgk::postgres
