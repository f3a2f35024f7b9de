// Turns a row's texts of a search's terms into what the search's measure takes.
#pragma once

#include "postgres/join/executor/bound_reader.h"
#include "postgres/join/executor/held_rows.h"

namespace pgk::postgres {
class RowRecords;
}

namespace pgk::postgres::join {

class TextReader {
 public:
  // SQL must score a longer text than `longest_bytes`.
  TextReader(const SearchPlan& search, const ScanTuple& tuple, size_t longest_bytes);

  // Of a value for each term. The key lasts until the next call. The first call checks the options,
  // so that a bad one is an error only if there is something to score.
  SearchKey read(std::span<const NullableDatum> values, uint64_t block);

  // Once a row has been searchable.
  const measures::Comparison& comparison() const { return comparison_; }
  void forget_options() { options_ = Options::kUnread; }
  // Null if the search has only plain cutoffs.
  BoundReader* bound() const { return bound_; }

 private:
  // A NULL option makes all scores NULL, and a sum may have no bound.
  enum class Options { kUnread, kUnsearchable, kRead };

  FunctionCallInfo evaluate_options(size_t term) const;
  void read_options(Datum first_value);
  void read_options_of_sum();
  void set_comparison(const measures::Comparison& comparison, size_t field_count);
  bool add_field(std::optional<Bytes> text, size_t field);
  SearchKey read_one(Datum value);
  SearchKey read_fields(std::span<const NullableDatum> values);

  const std::span<const Term> terms_;
  const MeasureReader* const measure_;  // of the first
  const ScanTuple& tuple_;
  BoundReader* const bound_;
  List* option_values_ = NIL;  // a list for each term
  MemoryContext for_options_;  // and whatever the comparison points to
  size_t longest_bytes_;
  Options options_ = Options::kUnread;
  measures::Comparison comparison_;
  RowRecords* rows_ = nullptr;
  GrowingArray<Form> forms_;  // for each field
  GrowingArray<uint8_t> bytes_;
  GrowingArray<Slice> fields_;
};

}  // namespace pgk::postgres::join
