// A row with its text, and the order in which a segment keeps them.
#pragma once

#include <vector>

#include "index/pages.h"

namespace pgk::index {

struct Posting {
  uint32_t size;
  uint32_t head;  // the last byte of each of the first four characters, from the top down
  Bytes text;
  Row row;
  Tenant tenant = 0;

  bool has_score() const { return size < kTooLongSize; }

  // By tenant, size, length, head, and then bytes.
  std::strong_ordering compare_texts(const Posting& other) const;
  bool operator<(const Posting& other) const {
    const std::strong_ordering order = compare_texts(other);
    return order != 0 ? order < 0 : row < other.row;
  }

  // The form that a pending list stores. Its order under memcmp is that of the postings.
  size_t encoded_size(bool has_tenant) const;
  void append_to(std::vector<uint8_t>& out, bool has_tenant) const;
  // Removes one from the front of `encoded`, to which its text refers.
  static Posting take_from(Bytes& encoded, bool has_tenant);
};

inline bool is_possible_text(uint32_t size, uint32_t length) {
  return size >= kTooLongSize ? length == 0 : size <= length && length <= kMaxTextBytes;
}

}  // namespace pgk::index
