#include "index/features.h"

namespace pgk::index {
namespace {

// Characters fall in this many columns by their last byte, which keeps an alphabet's letters apart.
constexpr uint32_t kColumns = 64;

uint32_t scatter(uint32_t value, uint32_t count) {
  return static_cast<uint32_t>(uint64_t{value * 0x2C9277B5U} * count >> 32);
}

}  // namespace

std::optional<Kind> kind_serving(const measures::Formula& formula) {
  const Spelling spelling = measures::spelling_of(formula);
  if (spelling.form == Form::kWords) return Kind::kTrigrams;
  return spelling.speller == nullptr ? std::optional(Kind::kCharacters) : std::nullopt;
}

Posting Features::posting(Bytes text, Row row) {
  const uint32_t size = kind_ == Kind::kTrigrams ? trigram::spell(encoding_, text, symbols_).size()
                                                 : encoding_.count_characters(text);
  return {size, head(text), text, row};
}

uint32_t Features::head(Bytes text) const {
  uint32_t head = 0;
  int shift = 32;
  const Bytes enough = text.first(std::min(text.size(), 4 * sizeof(Character)));
  encoding_.for_characters(enough, [&](Character character) {
    shift -= 8;
    if (shift >= 0) head |= (character & 0xFF) << shift;
  });
  return head;
}

// A character's nth occurrence is n lines below its first, until the lines run out. The first line
// is 0 for a character of one byte, and scattered for the thousands that other scripts have.
std::span<const uint16_t> Features::bitmaps(Bytes text, uint32_t bitmap_count) {
  if (bitmaps_.size() < text.size()) bitmaps_.resize(text.size());
  uint16_t* end = bitmaps_.data();
  if (kind_ == Kind::kTrigrams) {
    for (const Symbol symbol : trigram::spell(encoding_, text, symbols_))
      *end++ = scatter(symbol, bitmap_count);
  } else {
    const uint32_t lines = bitmap_count / kColumns;
    seen_.assign(bitmap_count, 0);
    encoding_.for_characters(text, [&](Character character) {
      const uint32_t first = scatter(character >> 8, lines) * kColumns + character % kColumns;
      uint8_t& seen = seen_[first];
      *end++ = (first + seen * kColumns) & (bitmap_count - 1);
      seen += seen + 1U < lines ? 1 : 0;
    });
  }
  return {bitmaps_.data(), end};
}

}  // namespace pgk::index
