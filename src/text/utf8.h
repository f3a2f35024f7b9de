// Code points in UTF-8, surrogates included.
#pragma once

#include "runtime/column.h"

namespace pgk {

constexpr char32_t kFirstWideCode = 0x80;
constexpr char32_t kLastCode = 0x10FFFF;
constexpr size_t kMostUtf8Bytes = 4;

// A byte whose meaning is unknown travels as a lone surrogate, which no valid text has.
constexpr char32_t kOpaqueBytes = 0xDC00;
constexpr bool is_opaque_byte(char32_t code) {
  return code >= kOpaqueBytes + kFirstWideCode && code <= kOpaqueBytes + UINT8_MAX;
}

// Takes the first code point off a text that is not empty. Invalid bytes give some code point.
inline char32_t take_code(Bytes& text) {
  const uint8_t first = text[0];
  const size_t width = std::clamp<size_t>(std::countl_one(first), 1, text.size());
  char32_t code = first < kFirstWideCode ? first : first & 0x7F >> width;
  for (size_t i = 1; i < width; ++i) code = code << 6 | (text[i] & 0x3F);
  text = text.subspan(width);
  return std::min(code, kLastCode);
}

// Returns the end of what it wrote.
inline uint8_t* write_code(char32_t code, uint8_t* out) {
  const int following = code < kFirstWideCode ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  *out++ = following == 0 ? code : 0xFF80 >> following | code >> 6 * following;
  for (int i = following - 1; i >= 0; --i) *out++ = 0x80 | (code >> 6 * i & 0x3F);
  return out;
}

}  // namespace pgk
