#include "measures/trigram/spelling.h"

#include <array>
#include <bit>
#include <utility>

namespace pgk::trigram {
namespace {

constexpr Character kSpace = ' ';

constexpr auto kCrcTable = [] {
  constexpr uint32_t kReflectedPolynomial = 0xEDB88320;
  std::array<uint32_t, kByteValues> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; ++bit)
      table[byte] = table[byte] >> 1 ^ (table[byte] % 2 * kReflectedPolynomial);
  }
  return table;
}();

// pg_trgm has three bytes for a trigram. For wider characters it takes the first three of
// PostgreSQL's legacy CRC, so two trigrams may be one, and must be so here too.
uint32_t three_bytes(const std::array<Character, 3>& trigram) {
  if ((trigram[0] | trigram[1] | trigram[2]) < kByteValues)
    return trigram[0] | trigram[1] << 8 | trigram[2] << 16;
  uint32_t crc = UINT32_MAX;
  for (const Character character : trigram) {
    for (int shift = (std::bit_width(character | 1) - 1) / 8 * 8; shift >= 0; shift -= 8)
      crc = kCrcTable[(crc >> 24 ^ character >> shift) % kByteValues] ^ crc << 8;
  }
  const auto bytes = std::bit_cast<std::array<uint8_t, 4>>(~crc);
  return bytes[0] | bytes[1] << 8 | bytes[2] << 16;
}

// Both steps can be undone, so different trigrams stay different.
Symbol spread(uint32_t code) {
  code *= 0x9E3779B1;
  return (code ^ code >> 15) * 0x85EBCA6B;
}

// Finds each symbol's place by counting the smaller ones. That has no branch to mispredict, and
// vectorises. Equal symbols take one place and leave others empty, which the mask tells.
template <size_t Most>
size_t sort_few(Symbol* symbols, size_t count) {
  std::array<Symbol, Most> given{};
  std::copy_n(symbols, count, given.begin());
  std::array<uint32_t, Most> places{};
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < Most; ++j) places[j] += given[i] < given[j] ? 1 : 0;
  }
  uint64_t taken = 0;
  for (size_t i = 0; i < count; ++i) {
    symbols[places[i]] = given[i];
    taken |= uint64_t{1} << places[i];
  }
  size_t kept = 0;
  for (; taken != 0; taken &= taken - 1) symbols[kept++] = symbols[std::countr_zero(taken)];
  return kept;
}

size_t sort_without_duplicates(Symbol* symbols, size_t count) {
  if (count <= 16) return sort_few<16>(symbols, count);
  if (count <= 32) return sort_few<32>(symbols, count);
  if (count <= 64) return sort_few<64>(symbols, count);
  std::sort(symbols, symbols + count);
  return std::unique(symbols, symbols + count) - symbols;
}

}  // namespace

// A word is taken to have two spaces before it, so each character ends one trigram.
Symbols spell_in_order(Encoding encoding, Bytes words, std::vector<Symbol>& scratch) {
  if (scratch.size() < words.size()) scratch.resize(words.size());
  Symbol* const symbols = scratch.data();
  size_t count = 0;
  Character first = kSpace;
  Character second = kSpace;
  encoding.for_characters(words, [&](Character third) {
    symbols[count++] = spread(three_bytes({first, second, third}));
    first = third == kSpace ? kSpace : second;
    second = third;
  });
  return {symbols, count};
}

Symbols spell(Encoding encoding, Bytes words, std::vector<Symbol>& scratch) {
  const size_t count = spell_in_order(encoding, words, scratch).size();
  return {scratch.data(), sort_without_duplicates(scratch.data(), count)};
}

Symbols spell_marked(Encoding encoding, Bytes marked, std::vector<Symbol>& scratch) {
  if (marked.empty()) return {};
  if (scratch.size() <= marked.size()) scratch.resize(marked.size() + 1);
  Symbol* const symbols = scratch.data();
  size_t count = 0;
  size_t letters = 0;
  uint32_t whole = 0;
  Character first = kSpace;
  Character second = kSpace;
  uint32_t marks = 0;  // of the second
  const auto add_letter = [&](Character third) {
    const uint32_t code = spread(spread(spread(first) + second) + third);
    for (; marks > 0; --marks) symbols[count++] = spread(code + marks);
    whole = spread(whole + third + 1);
    first = std::exchange(second, third);
  };
  encoding.for_characters(marked, [&](Character character) {
    if (character == kMark) {
      marks += letters > 0 ? 1 : 0;
    } else {
      ++letters;
      add_letter(character);
    }
  });
  add_letter(kSpace);
  symbols[count++] = whole;
  return {symbols, sort_without_duplicates(symbols, count)};
}

}  // namespace pgk::trigram
