// Turns a row's text of the plan's term into what the search's measure takes.
#pragma once

#include "postgres/join/executor/held_rows.h"
#include "postgres/join/executor/scan_tuple.h"

namespace pgk::postgres {
class RowRecords;
}

namespace pgk::postgres::join {

class TextReader {
 public:
  TextReader(const Term& term, const ScanTuple& tuple, size_t longest_bytes);

  // The key lasts until the next call. The first call checks the options, so that a bad one is an
  // error only if there is something to score.
  SearchKey read(Datum value, uint64_t block);

  // Once a row has been searchable.
  const measures::Comparison& comparison() const { return comparison_; }
  void forget_options() { options_ = Options::kUnread; }

 private:
  // A NULL option makes all scores NULL.
  enum class Options { kUnread, kNull, kRead };

  void read_options(Datum first_value);
  bool add_field(std::optional<Bytes> text, size_t field);

  const MeasureReader& measure_;
  const ScanTuple& tuple_;
  List* const option_values_;
  MemoryContext for_options_;  // and whatever the comparison points to
  const size_t longest_bytes_;
  Options options_ = Options::kUnread;
  measures::Comparison comparison_;
  RowRecords* rows_ = nullptr;
  GrowingArray<Form> forms_;  // for each field
  GrowingArray<uint8_t> bytes_;
  GrowingArray<Slice> fields_;
};

}  // namespace pgk::postgres::join
