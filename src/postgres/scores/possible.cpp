#include "postgres/scores/possible.h"

#include <cfloat>

namespace pgk::postgres {

std::optional<Number> number_of(Oid type) {
  switch (type) {
    case BOOLOID:
      return Number::kBoolean;
    case INT2OID:
    case INT4OID:
    case INT8OID:
      return Number::kInteger;
    case FLOAT4OID:
      return Number::kReal;
    case FLOAT8OID:
      return Number::kDouble;
    case NUMERICOID:
      return Number::kDecimal;
    default:
      return std::nullopt;
  }
}

double to_double(Datum value, Oid type) {
  switch (type) {
    case BOOLOID:
      return DatumGetBool(value) ? 1 : 0;
    case INT2OID:
      return DatumGetInt16(value);
    case INT4OID:
      return DatumGetInt32(value);
    case INT8OID:
      return static_cast<double>(DatumGetInt64(value));
    case FLOAT4OID:
      return DatumGetFloat4(value);
    case FLOAT8OID:
      return DatumGetFloat8(value);
    default:
      return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, value));
  }
}

Possible Possible::any(Number number) {
  const Possible values = number == Number::kBoolean   ? truth(true, true)
                          : number == Number::kInteger ? between(-0x1p63, 0x1p63)
                                                       : exactly(NAN);
  return values | null();
}

Possible Possible::of(NullableDatum value, Oid type) {
  if (value.isnull) return null();
  return exactly(to_double(value.value, type))
      .rounded_as(number_of(type).value_or(Number::kDouble));
}

Possible Possible::padded(double share) const {
  if (!has_values()) return *this;
  return between(low - (std::abs(low) * share + DBL_MIN), high + (std::abs(high) * share + DBL_MIN))
      .with_flags_of(*this);
}

Possible Possible::rounded_as(Number number) const {
  constexpr double kExactIntegers = 0x1p50;
  if (!has_values()) return *this;
  if (number == Number::kReal)
    return between(static_cast<float>(low), static_cast<float>(high)).with_flags_of(*this);
  const bool is_inexact =
      number == Number::kDecimal || (number == Number::kInteger && magnitude() > kExactIntegers);
  return is_inexact ? padded(kDoubleError) : *this;
}

}  // namespace pgk::postgres
