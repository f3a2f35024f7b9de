// A hash table that finds where each key first occurs, whatever order threads insert it in.
#pragma once

#include <array>

#include "runtime/buffer.h"
#include "runtime/context.h"
#include "runtime/fetch_ahead.h"
#include "runtime/keys.h"

namespace pgk {

// Slots for a table that is at most two thirds full. Small tables are kept emptier, since
// a collision costs more than a cache miss there.
constexpr size_t slots_for(size_t keys) {
  return std::max(keys + keys / 2, std::min(8 * keys, size_t{32768})) + 1;
}

// A view of zeroed slots. A slot holds half of a key's hash above the complement of its least
// position so far. It is never 0, so no key is reserved, and the greater of two is the earlier.
template <class Keys>
struct FirstTable {
  Keys keys;
  std::span<uint64_t> slots;
  uint64_t seed = hash_seed();

  struct Insertion {
    uint32_t slot;
    uint32_t duplicate;  // the position now known not to be the first: this, another or kNone
  };

  PGK_HOST_DEVICE uint64_t hash_at(size_t position) const {
    return keys.hash(keys.key(position), seed);
  }
  PGK_HOST_DEVICE uint32_t home(uint64_t hash) const { return (hash >> 32) * slots.size() >> 32; }
  PGK_HOST_DEVICE uint32_t first_in(uint32_t slot) const { return position_in(slots[slot]); }

  PGK_HOST_DEVICE Insertion insert(uint32_t position, uint64_t hash) const {
    const uint64_t mine = hash << 32 | ~position;
    for (uint32_t slot = home(hash);; slot = after(slot)) {
      const Relaxed<uint64_t> cell(slots[slot]);
      uint64_t held = cell.load();
      if (held == 0 && cell.replace(held, mine)) return {slot, kNone};
      if (!holds(held, keys.key(position), hash)) continue;
      while (held < mine) {
        if (cell.replace(held, mine)) return {slot, position_in(held)};
      }
      return {slot, position};
    }
  }

  // The first position of a key, or kNone. For use once all insertions are done.
  PGK_HOST_DEVICE uint32_t find(typename Keys::Key key) const {
    const uint64_t hash = keys.hash(key, seed);
    uint32_t slot = home(hash);
    while (slots[slot] != 0 && !holds(slots[slot], key, hash)) slot = after(slot);
    return first_in(slot);
  }

  // Calls use(position, hash) for each position, with its home slot on the way into the cache.
  template <class Use>
  void for_hashes(size_t begin, size_t end, const Use& use) const {
    constexpr size_t kAhead = 32;
    std::array<uint64_t, kAhead> hashes{};
    for (size_t i = begin; i < end + kAhead; ++i) {
      uint64_t& hash = hashes[i % kAhead];
      if (i >= begin + kAhead) use(static_cast<uint32_t>(i - kAhead), hash);
      if (i >= end) continue;
      hash = hash_at(i);
      fetch_ahead(&slots[home(hash)]);
    }
  }

 private:
  PGK_HOST_DEVICE static uint32_t position_in(uint64_t held) {
    return ~static_cast<uint32_t>(held);
  }
  PGK_HOST_DEVICE uint32_t after(uint32_t slot) const {
    return slot + 1 < slots.size() ? slot + 1 : 0;
  }
  PGK_HOST_DEVICE bool holds(uint64_t held, typename Keys::Key key, uint64_t hash) const {
    return held >> 32 == static_cast<uint32_t>(hash) &&
           (Keys::kExact || keys.equal(keys.key(position_in(held)), key));
  }
};

// Zeroes slots on all cores. Left to a table's random reads, each page would fault twice.
inline void clear_slots(Context& context, std::span<uint64_t> slots) {
  context.for_ranges(slots.size(), 2 * kMiB / sizeof(uint64_t), [&](size_t begin, size_t end) {
    std::fill(slots.data() + begin, slots.data() + end, 0);
  });
}

constexpr size_t key_index_bytes(size_t keys) {
  return slots_for(keys) * sizeof(uint64_t) + keys * sizeof(uint32_t);
}

// A table of all of a column's keys, on the host.
template <class Keys>
class KeyIndex {
 public:
  KeyIndex(Context& context, const Keys& keys, size_t count, size_t grain, Presence present = {})
      : firsts(context.memory, count),
        slots_(context.memory, slots_for(count)),
        table_{keys, slots_} {
    clear_slots(context, slots_);
    context.for_ranges(count, grain, [&](size_t begin, size_t end) {
      table_.for_hashes(begin, end, [&](uint32_t position, uint64_t hash) {
        firsts[position] = present.has(position) ? table_.insert(position, hash).slot : kNone;
      });
    });
    context.for_ranges(count, kGrain, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        if (firsts[i] != kNone) firsts[i] = table_.first_in(firsts[i]);
      }
    });
  }

  const FirstTable<Keys>& table() const { return table_; }

  // For each position, the first one with an equal key; kNone if it is not present.
  Buffer<uint32_t> firsts;

 private:
  Buffer<uint64_t> slots_;
  FirstTable<Keys> table_;
};

}  // namespace pgk
