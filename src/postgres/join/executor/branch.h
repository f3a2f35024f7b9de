// What one of several searches holds of a side's rows. Its entries are the rows, or the elements of
// their arrays.
#pragma once

#include "postgres/join/executor/key_reader.h"

namespace pgk::postgres::join {

class Branch {
 public:
  Branch(const SearchPlan& search, SideIndex side, const ScanTuple& tuple, TextReader& reader)
      : has_texts_(!search.terms.empty()),
        reads_elements_(search.reads_elements(side)),
        keys_(search.sides[side], side, tuple, search.texts(side), reader),
        entries_(CreateTemplateTupleDesc(0), -1, keys_.has_blocks()) {}

  HeldRows& entries() { return entries_; }
  // For each entry, unless each row is one.
  const GrowingArray<uint32_t>* owners() const { return reads_elements_ ? &owners_ : nullptr; }
  void prepare() const { keys_.prepare(); }

  // `kind` is what the join's own filter and keys have made of the row.
  void add(const TupleTableSlot* row, uint32_t number, RowKind kind) {
    const auto add_entry = [&](const SearchKey& key) {
      entries_.add(nullptr, nullptr, key);
      if (reads_elements_) owners_.push_back(number);
    };
    if (kind != RowKind::kNull)
      return add_entry({kind == RowKind::kExcluded ? kind : RowKind::kUnblocked});
    if (reads_elements_) return keys_.read_elements(row, add_entry);
    SearchKey key = keys_.read(row);
    if (!has_texts_ && key.kind == RowKind::kNull) key.kind = RowKind::kOdd;
    add_entry(key);
  }

  void clear() {
    entries_.clear();
    owners_.clear();
  }
  void release() {
    entries_.release();
    owners_.release();
  }

 private:
  const bool has_texts_;
  const bool reads_elements_;
  KeyReader keys_;
  HeldRows entries_;
  GrowingArray<uint32_t> owners_;
};

}  // namespace pgk::postgres::join
