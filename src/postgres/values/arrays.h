// SQL arrays, read as columns and built from results.
#pragma once

#include "postgres/values/type.h"
#include "runtime/column.h"
#include "runtime/fetch_ahead.h"

namespace pgk::postgres {

class Array {
 public:
  // Reads a NULL argument as an empty array: of `element`, or else of what the call says.
  Array(FunctionCallInfo call, int argument, const char* name, Oid element = InvalidOid);
  // The same, but one that is stored out of line has only its type and collation until read().
  struct Deferred {};
  Array(FunctionCallInfo call, int argument, const char* name, Deferred);

  void read();
  bool is_read() const { return raw != nullptr || is_null(); }
  bool is_null() const { return given == 0; }
  // Gives an array that is not read the shape that it is known to have.
  void assume(std::span<const int> known);

  bool has_nulls() const { return !present.bits.empty(); }
  // The first dimension's length, and the elements in each of its slices.
  size_t rows() const { return dimensions.empty() ? 0 : dimensions[0]; }
  size_t row_size() const { return size == 0 ? 1 : size / rows(); }

  // Calls use(index, stored value or null).
  template <class Use>
  void for_each(const Use& use) const {
    const char* value = reinterpret_cast<const char*>(data.data());
    const Type element = type;
    for (size_t i = 0; i < size; ++i) {
      if (i % 65536 == 0) CHECK_FOR_INTERRUPTS();
      if (!present.has(i)) {
        use(i, static_cast<const char*>(nullptr));
        continue;
      }
      use(i, value);
      value += element.stored_size(value);
    }
  }

  // The values' own bytes, without headers or padding.
  Column sliced() const { return {data, slices()}; }
  std::span<Slice> slices() const;
  // For a type of fixed size. NULLs are zeros.
  Column dense() const;
  // The values as they are stored, for Type::fetch.
  Column stored() const;

  void require_dimensions(size_t at_most) const;

  const char* name;
  Datum given = 0;           // as the call has it
  ArrayType* raw = nullptr;  // null if the argument was, or is not read
  Datum unchanged = 0;       // for returning it: `raw` may be a part of the caller's variable
  Type type;
  Oid collation;       // its own
  Oid call_collation;  // derived from all of the call's arguments
  std::span<const int> dimensions;
  size_t size = 0;
  Presence present;
  Bytes data;

 private:
  Array(FunctionCallInfo call, int argument, const char* name, Oid element, bool deferred);
};

// Fails unless the two have as many rows.
void require_same_rows(const Array& a, const Array& b);

// One of the values that Array::stored gave.
inline NullableDatum value_at(const Column& stored, size_t i, const Type& type) {
  if (stored.is_null(i)) return {0, true};
  return {type.fetch(reinterpret_cast<const char*>(stored[i].data())), false};
}

// An array's elements in any order.
class Elements {
 public:
  explicit Elements(const Array& array);

  NullableDatum operator[](size_t i) const {
    if (!array_->present.has(i)) return {0, true};
    return {array_->type.fetch(address(i)), false};
  }
  void prefetch(size_t i) const {
    fetch_ahead(offsets_.empty() ? static_cast<const void*>(address(i)) : &offsets_[i]);
  }

 private:
  const char* address(size_t i) const {
    return reinterpret_cast<const char*>(array_->data.data()) +
           (offsets_.empty() ? i * stride_ : offsets_[i]);
  }

  const Array* array_;
  size_t stride_ = 0;
  std::span<uint32_t> offsets_;
};

// A result whose elements the caller fills in.
struct NewArray {
  // With no lower bounds, they are 1. The flags of NULLs start out all NULL.
  NewArray(Oid element, std::span<const int> dimensions, const int* lower_bounds, size_t data_bytes,
           bool has_nulls);

  void set_present(size_t i) const { ARR_NULLBITMAP(raw)[i / 8] |= 1 << i % 8; }
  Datum datum() const { return PointerGetDatum(raw); }

  ArrayType* raw;
  std::span<std::byte> data;
};

}  // namespace pgk::postgres
