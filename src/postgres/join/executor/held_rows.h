// Rows of one side in memory, with their texts laid out for a search.
#pragma once

#include <array>
#include <optional>

#include "postgres/join/executor/row_set.h"
#include "runtime/fetch_ahead.h"
#include "text/side.h"

namespace pgk::postgres::join {

enum class RowKind : uint8_t {
  kSearchable,
  kOdd,        // too long, of the wrong shape, or failing: SQL must score it, or refuse to
  kUnblocked,  // the same, and a key has failed too, so it may go with any row
  kNull,       // its text is NULL
  kExcluded,   // in no pair: a key is NULL, or a condition on its side fails
};

// A set of kinds, one bit each.
using RowKinds = unsigned;
constexpr RowKinds bit(RowKind kind) { return 1U << static_cast<unsigned>(kind); }
constexpr RowKinds kPairable = ~bit(RowKind::kExcluded);

// What the search needs to know of a row.
struct SearchKey {
  RowKind kind;
  // If it is searchable: the value's own bytes, or else other bytes, and their fields.
  Bytes text = {};
  std::span<const Slice> fields = {};
  uint64_t block = 0;
  bool is_of_column = true;  // whether a text without fields is as its column has it
};

// Of held rows that have one text each.
struct Extent {
  size_t rows = 0;
  size_t data_bytes = 0;
  size_t text_bytes = 0;

  Extent operator+(const Extent& other) const {
    return {rows + other.rows, data_bytes + other.data_bytes, text_bytes + other.text_bytes};
  }
};

class HeldRows {
 public:
  // `text_column` is the column that is the text, which is then kept only once; or -1.
  HeldRows(TupleDesc columns, int text_column, bool has_blocks)
      : columns_(columns),
        width_(columns->natts),
        text_column_(text_column),
        has_blocks_(has_blocks) {}

  void clear();
  // Also frees its memory.
  void release();
  void add(const Datum* values, const bool* nulls, const SearchKey& key);

  // Puts the row order[i] in the ith place.
  void reorder(std::span<const uint32_t> order);

  // For rows of one text each, which several processes put together in memory that they share.
  HeldRows empty_twin() const { return {columns_, text_column_, has_blocks_}; }
  Extent extent() const;
  size_t bytes_for(const Extent& whole) const;
  // Drops its own rows, and stands for those. Once they are complete, it must take stock.
  void borrow(std::span<std::byte> memory, const Extent& whole);
  void take_stock();
  // After the parts of that extent. With `places`, each row goes there instead; but not its bytes,
  // which have been copied before.
  void copy_to(HeldRows& whole, const Extent& before, std::span<const uint32_t> places = {}) const;
  SearchKey key_of(size_t row) const;

  NullableDatum value(size_t row, int column) const {
    const Holding holding = holdings_[row * width_ + column];
    return {bases()[static_cast<size_t>(holding)] + values_[row * width_ + column],
            holding == Holding::kNull};
  }
  // The values point into this until it is changed.
  void show(size_t row, Datum* values, bool* nulls) const;
  void prefetch(size_t row) const {
    fetch_ahead(&values_[row * width_]);
    fetch_ahead(&values_[row * width_] + width_ - 1);
    fetch_ahead(&holdings_[row * width_]);
  }

  uint32_t size() const { return kinds_.size(); }
  RowKind kind(size_t row) const { return kinds_[row]; }
  RowKinds kinds() const { return all_kinds_; }
  bool has_blocks() const { return has_blocks_; }
  uint64_t block(size_t row) const { return has_blocks_ ? blocks_[row] : 0; }
  // After the last row is added, for side().
  void pad_slices();
  // Of all rows, or of the first so many.
  Side side(size_t rows = SIZE_MAX) const;
  size_t field_count() const { return field_count_; }

  size_t bytes() const {
    return search_bytes() + values_.bytes() + holdings_.bytes() + data_.bytes() + kinds_.bytes();
  }
  size_t search_bytes() const { return texts_.bytes() + slices_.bytes() + blocks_.bytes(); }
  size_t text_bytes() const { return texts_.bytes(); }

 private:
  // A value that is passed by reference is held as an offset, since the arrays move as they grow.
  enum class Holding : uint8_t { kNull, kValue, kInData, kInTexts };

  // What each holding's values are counted from.
  std::array<Datum, 4> bases() const {
    return {0, 0, PointerGetDatum(data_.items().data()), PointerGetDatum(texts_.items().data())};
  }
  void for_arrays(auto&& use);
  // Calls use(array, its size for such rows), in the order of their alignment.
  static void for_sizes(auto& rows, const Extent& extent, auto&& use);
  size_t add_text(Bytes text);
  void add_fields(const SearchKey& key);
  size_t add_data(Datum value, int length);

  TupleDesc columns_;
  int width_;
  int text_column_;
  bool has_blocks_;
  GrowingArray<Datum> values_;
  GrowingArray<Holding> holdings_;
  GrowingArray<uint8_t> data_;
  GrowingArray<uint8_t> texts_;
  GrowingArray<Slice> slices_;
  GrowingArray<uint64_t> blocks_;
  GrowingArray<RowKind> kinds_;
  RowKinds all_kinds_ = 0;
  RowSet searchable_;
  uint32_t field_count_ = 1;
};

}  // namespace pgk::postgres::join
