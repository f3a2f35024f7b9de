// A record, which is a text[] with an element for each field, and the options that score it.
#pragma once

#include <optional>

#include "measures/record/score.h"
#include "postgres/values/arrays.h"

namespace pgk::postgres {

class Record {
 public:
  explicit Record(Datum array);

  int dimensions() const { return ARR_NDIM(array_); }
  // Of the first dimension.
  size_t field_count() const { return dimensions() == 0 ? 0 : ARR_DIMS(array_)[0]; }
  // None if it is missing: NULL, or blank in a record of several fields.
  std::optional<Bytes> next_field();

 private:
  ArrayType* array_;
  const char* next_value_;
  size_t next_field_ = 0;
};

// The arrays of a weighted mean's rules.
struct MeanOfFields {
  // With one formula for all, and equal weights.
  explicit MeanOfFields(size_t field_count, const measures::Formula& formula = {});

  // Fails unless they are positive, with a finite sum. Any that are given must be one for each
  // field.
  void read_weights(const Array& weights, const char* texts_name) const;
  record::Rules rules(double missing = 0) const {
    return record::Rules::mean(fields, pieces, missing);
  }

  std::span<record::FieldRule> fields;
  std::span<record::Piece> pieces;
};

// From the options of a call of record_similarity. They must be for `field_count` fields.
record::Rules read_rules(FunctionCallInfo call, size_t field_count);
// For the planner, which must not fail on options that no row may need: a default stands in for
// whatever is wrong or absent.
record::Rules guess_rules(FunctionCallInfo call, size_t field_count);
// The number of fields that those options are for, if any says.
std::optional<size_t> field_count_of_options(FunctionCallInfo call);

}  // namespace pgk::postgres
