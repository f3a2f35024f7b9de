// Texts as a caller hands them in: the queries or the targets of a search, or one side of a matrix.
#pragma once

#include "runtime/column.h"

namespace pgk {

struct Side {
  Column texts;   // sliced; entry by entry, field by field
  Column blocks;  // sliced; none, or a key for each entry. Only equal keys that are not NULL meet.
  uint32_t field_count = 1;
  Presence wanted = {};  // the other entries are in no pair

  void serialize(auto&& visit) { visit(texts, blocks, field_count, wanted); }

  size_t size() const { return texts.size() / field_count; }
  bool is_blocked() const { return blocks.size() > 0; }

  void validate() const {
    texts.validate();
    blocks.validate();
    require(texts.width == 0 && field_count > 0 && texts.size() % field_count == 0,
            "ragged records");
    require(!is_blocked() || blocks.size() == size(), "texts and blocks differ in length");
    wanted.validate(size());
  }
};

}  // namespace pgk
