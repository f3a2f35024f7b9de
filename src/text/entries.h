// What both devices read of entries to find the distinct ones and sort them.
#pragma once

#include "runtime/keys.h"
#include "text/encoding.h"
#include "text/side.h"
#include "text/texts_view.h"

namespace pgk {

// One of a side's texts or records that takes part. Entries are numbered by their place in a list.
struct Entry {
  uint32_t position;  // in the side, from 0
  uint32_t block;
};

// Entries are equal if their blocks and all their fields are.
struct EntryKeys {
  using Key = Entry;
  static constexpr bool kExact = false;

  ByteKeys texts;
  std::span<const Entry> entries;
  size_t field_count;

  PGK_HOST_DEVICE Key key(size_t i) const { return entries[i]; }
  PGK_HOST_DEVICE ByteKeys::Key field(Entry entry, size_t i) const {
    return texts.key(entry.position * field_count + i);
  }

  PGK_HOST_DEVICE uint64_t hash(Entry entry, uint64_t seed) const {
    uint64_t hash = seed ^ scramble(entry.block);
    for (size_t i = 0; i < field_count; ++i) hash = ByteKeys::hash(field(entry, i), hash);
    return hash;
  }
  PGK_HOST_DEVICE bool equal(Entry a, Entry b) const {
    for (size_t i = 0; i < field_count; ++i) {
      if (!ByteKeys::equal(field(a, i), field(b, i))) return false;
    }
    return a.block == b.block;
  }
};

// The length in characters and the head of a text; see DistinctText.
struct TextStart {
  uint32_t length = 0;
  uint32_t head = 0;
};

PGK_HOST_DEVICE TextStart read_start(Encoding encoding, Bytes text) {
  TextStart found;
  encoding.for_characters(text, [&](Character character) {
    if (found.length < kHeadLength) {
      const uint32_t byte = character < kByteValues ? character : scramble(character) >> 56;
      found.head |= byte << 8 * (kHeadLength - 1 - found.length);
    }
    ++found.length;
  });
  return found;
}

// DistinctText::hash, from a text's last bytes. Unlike a table's, it is the same on both devices.
PGK_HOST_DEVICE uint16_t hash_end(Bytes text) {
  uint64_t last = 0;
  for (const uint8_t byte : text.last(std::min(text.size(), sizeof last))) last = last << 8 | byte;
  return scramble(last) >> 48;
}

}  // namespace pgk
