// Turns entries into TextsView: each distinct one once, sorted, in symbols.
#pragma once

#include "runtime/buffer.h"
#include "text/alphabet.h"
#include "text/texts_view.h"

namespace pgk::jaro_winkler {

// A side's entry that takes part. A DistinctTexts numbers its entries by their place in the list.
struct Entry {
  uint32_t position;
  uint32_t block;
};

// The entries of a side that can match anything. block_of(position) may be kNone.
Buffer<Entry> list_entries(Context& context, const Comparison& comparison, const Side& side,
                           const std::function<uint32_t(size_t)>& block_of);

// Whether finding equal texts, sorting and filtering would cost more than they save.
bool too_small_to_index(size_t left_entries, size_t right_entries);

// An upper bound on a DistinctTexts's memory, at its peak and with all that a search adds to it.
size_t prepared_bytes(size_t entries, size_t field_count, size_t text_bytes);

class DistinctTexts {
 public:
  // Unless `arrange`, each entry is a record of its own, in place.
  DistinctTexts(Context& context, const Comparison& comparison, const Side& side,
                std::span<const Entry> entries, const Alphabet& alphabet, bool arrange);

  size_t size() const { return records.size(); }
  TextsView view() const {
    return {records.data(),    texts.data(),    symbols.data(),
            signatures.data(), sketches.data(), field_count};
  }

  uint32_t first_equal(uint32_t entry) const { return firsts_.empty() ? entry : firsts_[entry]; }
  // The next entry that equals this one, or kNone.
  uint32_t next_equal(uint32_t entry) const {
    return next_.empty() || next_[entry] == 0 ? kNone : next_[entry];
  }
  uint32_t position(uint32_t entry) const { return entries[entry].position; }

  const std::span<const Entry> entries;
  const size_t field_count;
  Buffer<DistinctText> records;
  Buffer<Field> texts;  // and one more, whose offset is the end
  Buffer<Symbol> symbols;
  Buffer<Signature> signatures;  // left to Features
  Buffer<Sketch> sketches;       // likewise

 private:
  Buffer<uint32_t> firsts_;
  Buffer<uint32_t> next_;
};

}  // namespace pgk::jaro_winkler
