// Reads a row's columns, of any types, as texts in UTF-8 that no setting changes.
#pragma once

#include "linkage/table.h"
#include "postgres/support/growing_array.h"

namespace pgk::postgres {

// Rows that have been read. A NULL is an empty text.
struct FieldTexts {
  linkage::Table table(size_t field_count) const {
    return {{bytes.items(), slices.items()}, {}, static_cast<uint32_t>(field_count)};
  }
  void clear() {
    bytes.clear();
    slices.clear();
  }

  GrowingArray<uint8_t> bytes;
  GrowingArray<Slice> slices;
};

// Keeps the current memory context. Its calls leave garbage in the one that is current then.
class FieldReader {
 public:
  FieldReader();

  // Appends a slice for each field. If one is too long, it stops there and returns false.
  bool try_read(Datum row, FieldTexts& out);
  // Fails instead.
  void read(Datum row, const char* argument, FieldTexts& out);

  // Of the last row.
  size_t field_count() const { return names_.size(); }
  std::span<const char* const> names() const { return names_; }

 private:
  struct Output {
    int column;
    Oid type;  // under any domains
    FmgrInfo function;
  };

  void describe(HeapTupleHeader row);
  static Bytes text_of(Output& output, Datum value);

  MemoryContext for_type_;
  Oid type_ = InvalidOid;
  int32 modifier_ = 0;
  TupleDesc columns_ = nullptr;
  std::span<Output> outputs_;
  std::span<const char*> names_;
  std::span<Datum> values_;
  std::span<bool> nulls_;
};

}  // namespace pgk::postgres
