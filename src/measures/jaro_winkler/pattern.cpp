#include "measures/jaro_winkler/pattern.h"

namespace pgk::jaro_winkler {

void Pattern::assign_long(Symbols symbols) {
  const auto mask_at = [&](Symbols string, size_t i) -> uint64_t& {
    return masks_[i / kWordBits * alphabet_size_ + string[i]];
  };
  const Symbols old = std::exchange(symbols_, {});
  if (old.size() > kMaxBitParallel) {
    for (const Symbol symbol : old) firsts_[symbol] = 0;
  } else {
    for (size_t i = 0; i < old.size(); ++i) mask_at(old, i) = 0;
  }

  if (symbols.size() > kMaxBitParallel) {
    if (cursors_.empty()) {
      firsts_ = {*memory_, alphabet_size_};
      cursors_ = {*memory_, alphabet_size_};
    }
    next_.resize(symbols.size() + 1);
    matched_.resize(symbols.size() + 1);
    for (size_t position = symbols.size(); position > 0; --position) {
      next_[position] = std::exchange(firsts_[symbols[position - 1]], position);
    }
  } else {
    for (size_t i = 0; i < symbols.size(); ++i) mask_at(symbols, i) |= uint64_t{1} << i % kWordBits;
  }
  symbols_ = symbols;
}

// Windows only move right, so each symbol's next free position does too: linear time.
Matches Pattern::match_by_lists(const Question& question) {
  const int reach = question.reach();
  const Symbols text = question.text.first(question.text_end());
  for (const Symbol symbol : text) cursors_[symbol] = firsts_[symbol];
  taken_.assign(symbols_.size() / kWordBits + 1, 0);

  int count = 0;
  int here = 0;
  for (const Symbol symbol : text) {
    ++here;
    int position = cursors_[symbol];
    while (position != 0 && position < here - reach) position = next_[position];
    if (position != 0 && position <= here + reach) {
      taken_[position / kWordBits] |= uint64_t{1} << position % kWordBits;
      matched_[count++] = symbol;
      position = next_[position];
    }
    cursors_[symbol] = position;
  }
  if (!question.enough(count)) return {kTooFew, 0};

  int out_of_order = 0;
  const Symbol* partner = matched_.data();
  for (size_t word = 0; word < taken_.size(); ++word) {
    for (uint64_t bits = taken_[word]; bits != 0; bits &= bits - 1) {
      out_of_order += symbols_[word * kWordBits + std::countr_zero(bits) - 1] != *partner++ ? 1 : 0;
    }
  }
  return {count, out_of_order};
}

}  // namespace pgk::jaro_winkler
