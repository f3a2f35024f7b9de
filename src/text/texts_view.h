// A side's distinct texts as both devices read them.
#pragma once

#include "text/positions.h"

namespace pgk {

constexpr int kHeadLength = 4;

// A text, or a record of several fields, that stands for all the entries that equal it.
struct alignas(16) DistinctText {
  uint32_t block;
  uint16_t length;  // of the first field
  uint16_t hash;    // puts equal texts of two sides at the same place
  uint32_t head;    // a byte for each of the first kHeadLength characters, the first on top
  uint32_t entry;   // the first entry that equals it
};

struct InTextOrder {
  PGK_HOST_DEVICE bool operator()(const DistinctText& a, const DistinctText& b) const {
    return key(a) < key(b);
  }
  PGK_HOST_DEVICE static unsigned __int128 key(const DistinctText& text) {
    const uint64_t high = uint64_t{text.block} << 16 | text.length;
    return static_cast<unsigned __int128>(high) << 64 | (uint64_t{text.head} << 16 | text.hash);
  }
};

// Equal characters have equal bytes in a head, so within kHeadLength no common prefix is longer.
PGK_HOST_DEVICE int common_head(uint32_t a, uint32_t b) {
  const uint32_t differ = a ^ b;
  return int{differ < 1U << 24} + int{differ < 1U << 16} + int{differ < 1U << 8} + int{differ == 0};
}

// Where a field's symbols are. Fields are numbered through all texts: text * field_count + i.
struct Field {
  uint32_t offset;
  uint32_t length;  // kNone for NULL
};

struct TextsView {
  const DistinctText* texts;
  const Field* fields;
  const Symbol* symbols;
  const std::byte* summary_bytes;
  size_t field_count;

  // What a search's filter reads, one for each field. Their type is the measure's.
  template <class Summary>
  PGK_HOST_DEVICE const Summary* summaries() const {
    return reinterpret_cast<const Summary*>(summary_bytes);
  }

  PGK_HOST_DEVICE bool is_null(size_t field) const { return fields[field].length == kNone; }
  PGK_HOST_DEVICE Symbols operator[](size_t field) const {
    return {symbols + fields[field].offset, is_null(field) ? 0 : fields[field].length};
  }
  PGK_HOST_DEVICE uint32_t longest_field(size_t text) const {
    size_t longest = 0;
    for (size_t i = 0; i < field_count; ++i)
      longest = std::max(longest, (*this)[text * field_count + i].size());
    return longest;
  }
};

}  // namespace pgk
