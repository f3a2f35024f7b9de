// Sorts strings of bytes, on disk if need be. For use from C++.
#pragma once

#include <optional>

#include "postgres/support/border.h"
#include "postgres/support/versions.h"
#include "postgres/values/texts.h"

namespace pgk::postgres::fuzzy {

class SortedBytes {
 public:
  explicit SortedBytes(int kilobytes) {
    call_postgres([&] {
      const Oid less = lookup_type_cache(BYTEAOID, TYPECACHE_LT_OPR)->lt_opr;
      sort_ = tuplesort_begin_datum(BYTEAOID, less, InvalidOid, false, kilobytes, nullptr, {});
    });
  }

  void add(Bytes bytes) {
    call_postgres([&] {
      text* const value = cstring_to_text_with_len(reinterpret_cast<const char*>(bytes.data()),
                                                   static_cast<int>(bytes.size()));
      tuplesort_putdatum(sort_, PointerGetDatum(value), false);
      pfree(value);
    });
  }

  void sort() {
    call_postgres([&] { tuplesort_performsort(sort_); });
  }

  // Valid until the next call. At the end it frees everything.
  std::optional<Bytes> next() {
    call_postgres([&] {
      CHECK_FOR_INTERRUPTS();
      if (last_ != nullptr) pfree(last_);
      last_ = DatumGetPointer(next_sorted(sort_).value_or(0));
      if (last_ == nullptr) tuplesort_end(sort_);
    });
    return last_ == nullptr ? std::nullopt : std::optional(bytes_of(last_));
  }

 private:
  Tuplesortstate* sort_ = nullptr;
  void* last_ = nullptr;
};

}  // namespace pgk::postgres::fuzzy
