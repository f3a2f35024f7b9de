// Turns a side's entries into distinct texts: each once, sorted, in symbols.
#pragma once

#include "runtime/buffer.h"
#include "text/alphabet.h"
#include "text/entries.h"
#include "text/speller.h"
#include "text/texts_view.h"

namespace pgk {

// Whether finding equal texts, sorting and filtering would cost more than they save.
constexpr bool too_small_to_arrange(size_t entries, size_t other_entries) {
  return std::min(entries, other_entries) <= 16 || entries * other_entries <= 2048;
}

// For admission, which comes before anything can be counted: more than a side takes at the peak of
// its preparation, with all that a search adds to it. The unit tests hold the counted peak to it.
constexpr size_t prepared_bytes(size_t entries, size_t field_count, size_t text_bytes) {
  return entries * (192 + 24 * field_count) + text_bytes * sizeof(Symbol);
}

class DistinctTexts {
 public:
  // Unless `arrange`, each entry is a text of its own, in place. Keeps `entries`, but not `side`.
  // `spellers` is empty, or has one for each field; null for a field that the alphabet spells.
  DistinctTexts(Context& context, const Side& side, Encoding encoding,
                std::span<const Entry> entries, const Alphabet& alphabet, bool arrange,
                std::span<const Speller> spellers = {});
  // Those of `all` that `order` numbers. They no longer know which entries are equal.
  DistinctTexts(Context& context, const DistinctTexts& all, std::span<const uint32_t> order);
  // For the caller to fill in.
  DistinctTexts(std::span<const Entry> entries, size_t field_count)
      : entries(entries), field_count(field_count) {}

  size_t size() const { return texts.size(); }
  TextsView view() const {
    return {texts.data(), fields.data(), symbols.data(), summaries.data(), field_count};
  }

  uint32_t first_equal(uint32_t entry) const { return firsts.empty() ? entry : firsts[entry]; }
  // The next entry that equals this one, or kNone.
  uint32_t next_equal(uint32_t entry) const {
    return nexts.empty() || nexts[entry] == 0 ? kNone : nexts[entry];
  }
  uint32_t position(uint32_t entry) const { return entries[entry].position; }

  std::span<const Entry> entries;
  size_t field_count;
  Buffer<DistinctText> texts;
  Buffer<Field> fields;  // and one more, whose offset is the end
  Buffer<Symbol> symbols;
  // For each entry, if they are arranged. A next of 0 is none.
  Buffer<uint32_t> firsts;
  Buffer<uint32_t> nexts;
  // A search fills these in.
  Buffer<std::byte> summaries;
  size_t summary_size = 0;
};

}  // namespace pgk
