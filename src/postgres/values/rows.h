// The rows of a set-returning function, in a tuplestore that spills past work_mem.
#pragma once

#include <array>

#include "postgres/support/border.h"

namespace pgk::postgres {

inline NullableDatum present(Datum value) { return {value, false}; }
inline NullableDatum text_or_null(const char* text) {
  return *text == '\0' ? NullableDatum{0, true} : present(CStringGetTextDatum(text));
}

class Rows {
 public:
  explicit Rows(FunctionCallInfo call);

  // Values past the function's last column are ignored.
  void add(std::initializer_list<NullableDatum> values);
  // Takes back those added so far.
  void clear() { tuplestore_clear(store_); }

 private:
  static constexpr int kMaxColumns = 8;

  bool patch_template(const NullableDatum* values);

  Tuplestorestate* store_;
  TupleDesc columns_;
  // If all columns have fixed sizes, each row without NULLs is this one with other values, which
  // is twice as fast as forming it.
  HeapTuple template_ = nullptr;
  bool fixed_ = true;
  std::array<size_t, kMaxColumns> offsets_{};
};

}  // namespace pgk::postgres
