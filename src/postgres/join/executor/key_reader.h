// Evaluates one side's conditions, keys and texts for a row.
//
// A nested loop would do that only once some pair had passed the conditions before them. So an
// error is not raised here: the row becomes odd, and fails again if it gets that far in a pair.
#pragma once

#include "postgres/join/executor/text_reader.h"
#include "postgres/support/border.h"

namespace pgk::postgres::join {

class KeyReader {
 public:
  // With no texts, a row that takes part is of the kind kNull.
  KeyReader(const SidePlan& plan, SideIndex side, const ScanTuple& tuple, List* texts,
            TextReader& reader);

  // The side's column that is the text, or -1.
  int text_column() const { return text_column_; }
  bool has_blocks() const { return !hash_functions_.empty(); }

  // Before some rows are read.
  void prepare() const;
  // The key lasts until the tuple's next row.
  SearchKey read(const TupleTableSlot* row);
  // For a text that is an array: a key for each element.
  void read_elements(const TupleTableSlot* row, Callback<const SearchKey&> use);
  // Of the row that is in the scan tuple.
  bool passes_filter() const { return tuple_.passes(filter_); }

 private:
  void compile();
  bool succeeds(Callback<> evaluate);
  std::optional<uint64_t> hash_keys() const;
  SearchKey evaluate(const TupleTableSlot* row);

  const SidePlan& plan_;
  const SideIndex side_;
  const ScanTuple& tuple_;
  List* const text_sql_;
  TextReader& reader_;
  const int text_column_;
  const std::span<FmgrInfo> hash_functions_;
  const std::span<NullableDatum> values_;  // of the texts
  Bitmapset* parameters_ = nullptr;

  MemoryContext compiled_ = nullptr;  // only if they may have to be compiled again
  List* texts_ = NIL;
  ExprState* filter_ = nullptr;
  List* keys_ = NIL;
};

}  // namespace pgk::postgres::join
