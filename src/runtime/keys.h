// Hashing and equality of a column's values, for both devices. Equal means equal bytes.
//
// A Keys type has key(i), hash(key, seed) and equal(key, key). Where kExact is set, the low
// half of the hash is the key itself.
#pragma once

#include <cstring>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/column.h"

namespace pgk {

// Differs from process to process, so that no input is always slow. No result depends on it.
uint64_t hash_seed();

PGK_HOST_DEVICE uint64_t scramble(uint64_t x) {
  constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
  x = (x ^ x >> 32) * kOdd;
  return (x ^ x >> 32) * kOdd;
}

// Keys of up to eight bytes.
template <size_t Width>
struct NumberKeys {
  using Key = std::conditional_t<(Width > 4), uint64_t, uint32_t>;
  static constexpr bool kExact = Width <= 4;

  Column column;

  PGK_HOST_DEVICE Key key(size_t i) const {
    constexpr size_t kAlignment = Width & -Width;
    const uint8_t* value = column.bytes.data() + i * Width;
#ifdef __CUDA_ARCH__
    value = static_cast<const uint8_t*>(__builtin_assume_aligned(value, kAlignment));
#endif
    Key key = 0;
    if constexpr (kAlignment == Width) {
      memcpy(&key, value, Width);
    } else {
      for (size_t byte = 0; byte < Width; ++byte) key |= Key{value[byte]} << (8 * byte);
    }
    return key;
  }
  PGK_HOST_DEVICE static uint64_t hash(Key key, uint64_t seed) {
    const uint64_t mixed = scramble(key ^ seed);
    return kExact ? (mixed >> 32 << 32 | key) : mixed ^ mixed >> 32;
  }
  PGK_HOST_DEVICE static bool equal(Key a, Key b) { return a == b; }
};

// Keys of any size. NULL equals only NULL.
struct ByteKeys {
  struct Key {
    Bytes bytes;
    bool is_null;
  };
  static constexpr bool kExact = false;

  Column column;

  PGK_HOST_DEVICE Key key(size_t i) const { return {column[i], column.is_null(i)}; }

  PGK_HOST_DEVICE static uint64_t hash(Key key, uint64_t seed) {
#ifdef __CUDA_ARCH__
    uint64_t hash = seed + key.bytes.size();
    for (size_t i = 0; i < key.bytes.size(); ++i) {
      hash = (i % 8 == 0 ? scramble(hash) : hash) ^ uint64_t { key.bytes[i] } << (i % 8 * 8);
    }
    hash = scramble(hash);
    return hash ^ hash >> 32;
#else
    return XXH3_64bits_withSeed(key.bytes.data(), key.bytes.size(), seed);
#endif
  }

  PGK_HOST_DEVICE static bool equal(Key a, Key b) {
    if (a.is_null != b.is_null || a.bytes.size() != b.bytes.size()) return false;
#ifdef __CUDA_ARCH__
    unsigned differ = 0;
    for (size_t i = 0; i < a.bytes.size(); ++i) differ |= a.bytes[i] ^ b.bytes[i];
    return differ == 0;
#else
    return std::equal(a.bytes.begin(), a.bytes.end(), b.bytes.begin());
#endif
  }
};

// Calls use(keys) with the fastest Keys type that reads the column.
template <class Use>
auto with_keys(const Column& column, const Use& use) {
  if (column.width == 1) return use(NumberKeys<1>{column});
  if (column.width == 2) return use(NumberKeys<2>{column});
  if (column.width == 3) return use(NumberKeys<3>{column});
  if (column.width == 4) return use(NumberKeys<4>{column});
  if (column.width == 8) return use(NumberKeys<8>{column});
  return use(ByteKeys{column});
}

}  // namespace pgk
