// Turns a row's argument of the score function into what the search's measure takes.
#pragma once

#include "postgres/join/executor/held_rows.h"
#include "postgres/join/executor/scoring.h"

namespace pgk::postgres::join {

class TextReader {
 public:
  explicit TextReader(const Scoring& scoring)
      : scoring_(scoring), longest_bytes_(scoring.longest_bytes()) {}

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

  const Scoring& scoring_;
  const size_t longest_bytes_;
  Options options_ = Options::kUnread;
  measures::Comparison comparison_;
  GrowingArray<record::FieldRule> rules_;  // which a record's comparison points to
  GrowingArray<bool> is_in_words_;         // for each field
  GrowingArray<uint8_t> bytes_;
  GrowingArray<Slice> fields_;
};

}  // namespace pgk::postgres::join
