// Turns a side's entries into distinct texts: each once, sorted, in symbols.
#pragma once

#include "runtime/buffer.h"
#include "text/alphabet.h"
#include "text/side.h"
#include "text/speller.h"
#include "text/texts_view.h"

namespace pgk {

// One of a side's texts or records that takes part. Entries are numbered by their place in a list.
struct Entry {
  uint32_t position;  // in the side, from 0
  uint32_t block;
};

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

  size_t size() const { return texts.size(); }
  TextsView view() const {
    return {texts.data(), fields.data(), symbols.data(), summaries.data(), field_count};
  }

  uint32_t first_equal(uint32_t entry) const { return firsts_.empty() ? entry : firsts_[entry]; }
  // The next entry that equals this one, or kNone.
  uint32_t next_equal(uint32_t entry) const {
    return next_.empty() || next_[entry] == 0 ? kNone : next_[entry];
  }
  uint32_t position(uint32_t entry) const { return entries[entry].position; }

  std::span<const Entry> entries;
  size_t field_count;
  Buffer<DistinctText> texts;
  Buffer<Field> fields;  // and one more, whose offset is the end
  Buffer<Symbol> symbols;
  // A search fills these in.
  Buffer<std::byte> summaries;
  size_t summary_size = 0;

 private:
  Buffer<uint32_t> firsts_;
  Buffer<uint32_t> next_;
};

}  // namespace pgk
