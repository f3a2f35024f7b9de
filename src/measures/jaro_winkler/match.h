// Bit-parallel matching of one pair, for both devices.
//
// One string, the pattern, is known by the positions of each symbol in it, one bit a position.
// Each symbol of the other, the text, takes the lowest free position inside a sliding window.
#pragma once

#include "measures/jaro_winkler/bound.h"
#include "search/batch.h"
#include "text/positions.h"

namespace pgk::jaro_winkler {

using search::kRejected;

// What a matcher is asked. The common prefix matches in place, so matching starts after it.
struct Question {
  int length;  // of the pattern
  Symbols text;
  int common_prefix;
  Bound bound;

  PGK_HOST_DEVICE int text_length() const { return static_cast<int>(text.size()); }
  PGK_HOST_DEVICE int reach() const { return jaro_winkler::reach(length, text_length()); }
  // Later symbols are out of the pattern's reach.
  PGK_HOST_DEVICE int text_end() const { return std::min(text_length(), length + reach()); }
  PGK_HOST_DEVICE bool enough(int matches) const {
    return bound.allows(length, text_length(), matches);
  }
};

constexpr int kTooFew = -1;

// Calls step(positions of the symbol, free ones in reach) along the text. Returns those taken.
template <class Set, class PositionsOf, class Step>
PGK_HOST_DEVICE Set take_positions(const Question& question, const PositionsOf& positions_of,
                                   const Step& step) {
  const int start = question.common_prefix;
  const int reach = question.reach();
  Set taken = Set::below(start);
  Set window = Set::below(start + reach + 1) - Set::below(start - reach);
  for (int j = start, end = question.text_end(); j < end; ++j) {
    const Set same = positions_of(question.text[j]);
    const Set free = (same & window) - taken;
    step(same, free);
    taken = taken | free.lowest();
    window.slide(j < reach);
  }
  return taken;
}

// The count is kTooFew if the bound rules the pair out. Most pairs end there, so the first walk
// keeps no record, and a second one finds what is out of order.
template <class PositionsOf>
PGK_HOST_DEVICE Matches match(const Question& question, const PositionsOf& positions_of) {
  using Set = decltype(positions_of(Symbol{}));
  const Set taken = take_positions<Set>(question, positions_of, [](const Set&, const Set&) {});
  if (!question.enough(taken.count())) return {kTooFew, 0};

  Set pending = taken - Set::below(question.common_prefix);
  Set out_of_order{};
  take_positions<Set>(question, positions_of, [&](const Set& same, const Set& free) {
    const Set partner = pending.lowest(free.any());
    out_of_order = out_of_order | (partner - same);
    pending = pending - partner;
  });
  return {taken.count(), out_of_order.count()};
}

// The score of a pair, or kRejected if it is surely below `cutoff`. `matcher` knows `pattern`.
template <class Matcher>
PGK_HOST_DEVICE double score_texts(Formula formula, Symbols pattern, Symbols text, double cutoff,
                                   const Matcher& matcher) {
  const int length = static_cast<int>(pattern.size());
  const int shorter = static_cast<int>(std::min(pattern.size(), text.size()));
  int common = 0;
  while (common < shorter && pattern[common] == text[common]) ++common;
  const int prefix = std::min(common, int{kMaxPrefix});

  const Question question{length, text, common, Bound(formula, cutoff, prefix)};
  if (!question.enough(shorter)) return kRejected;
  const Matches matches = matcher(question);
  if (matches.count == kTooFew) return kRejected;
  return score(formula, length, question.text_length(), matches, prefix);
}

}  // namespace pgk::jaro_winkler
