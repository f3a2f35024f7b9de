// Rows of fields in UTF-8, and the values that are left of them once nothing but their letters and
// digits counts.
#pragma once

#include "runtime/column.h"
#include "runtime/pacer.h"
#include "runtime/parallel.h"
#include "runtime/range.h"

namespace pgk::linkage {

struct Table {
  Column texts;    // row by row, field by field
  Column sources;  // none, or one for each row
  uint32_t field_count = 1;

  void serialize(auto&& visit) { visit(texts, sources, field_count); }
  void validate() const;

  size_t size() const { return texts.size() / field_count; }
  Bytes at(size_t row, size_t field) const { return texts[row * field_count + field]; }
  bool has_source(size_t row) const { return sources.size() > 0 && !sources.is_null(row); }
  size_t grain() const { return grain_for(size(), 4 * texts.size_bytes()); }
};

using ByteVector = std::pmr::vector<uint8_t>;

// Makes a text's value, on one core: folded, and without its spaces. It is empty if it is missing.
// Stored models score by these values, so they may never change.
class Folder {
 public:
  // Of a longer value, the rest counts only as a hash.
  static constexpr size_t kComparedBytes = 1000;

  explicit Folder(Pacer& pacer) : pacer_(pacer) {}

  // Returns how many words it had.
  size_t append_value(Bytes text, ByteVector& out);

 private:
  Pacer& pacer_;
  std::vector<uint8_t> folded_;
};

struct OwnedColumn {
  Buffer<uint8_t> bytes;
  Buffer<Slice> slices;

  Column view() const { return {bytes, slices}; }
};

// Calls write(rows, bytes, slices) for parts of the rows. It appends to the part's own bytes, and
// gives each row `width` slices of those.
using WriteRows = std::function<void(Range, ByteVector&, Slice*)>;
OwnedColumn write_column(Context& context, size_t rows, size_t width, size_t grain,
                         const WriteRows& write);

OwnedColumn values_of(Context& context, const Table& table);

}  // namespace pgk::linkage
