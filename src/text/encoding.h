// Cuts bytes into characters. Scores need only their equality, so none is ever decoded.
#pragma once

#include "runtime/column.h"

namespace pgk {

// A character's bytes, packed. Only those of one byte are below kByteValues.
using Character = uint32_t;
constexpr size_t kByteValues = 256;

// The most characters in a text.
constexpr uint32_t kMaxLength = 65535;

struct Encoding {
  // The bytes in a character, by its first. ASCII is always one.
  Bytes widths;

  void serialize(auto&& visit) { visit(widths); }

  void validate() const {
    const auto possible = [](uint8_t width) { return width >= 1 && width <= sizeof(Character); };
    require(widths.size() == kByteValues && std::ranges::all_of(widths, possible), "bad encoding");
  }

  template <class Use>
  PGK_HOST_DEVICE void for_characters(Bytes text, const Use& use) const {
    for (size_t i = 0; i < text.size();) {
      Character character = text[i++];
      if (character >= 0x80) {
        const size_t end = std::min(i - 1 + widths[character], text.size());
        while (i < end) character = character << 8 | text[i++];
      }
      use(character);
    }
  }

  size_t count_characters(Bytes text) const {
    size_t count = 0;
    for_characters(text, [&](Character /*character*/) { ++count; });
    return count;
  }
};

}  // namespace pgk
