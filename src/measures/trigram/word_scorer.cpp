#include "measures/trigram/word_scorer.h"

#include <bit>

#include "search/batch.h"

namespace pgk::trigram {

void WordScorer::set_needle(Bytes words) {
  if (std::ranges::equal(words, needle_words_)) return;
  needle_words_.clear();
  needle_.clear();
  const Symbols symbols = spell(encoding_, words, scratch_);
  needle_.assign(symbols.begin(), symbols.end());
  needle_words_.assign(words.begin(), words.end());
}

WordScorer::Slot& WordScorer::slot_of(Symbol symbol) {
  size_t place = uint64_t{symbol} * slots_.size() >> 32;
  while (slots_[place].is_used && slots_[place].symbol != symbol)
    place = (place + 1) & (slots_.size() - 1);
  Slot& slot = slots_[place];
  slot.symbol = symbol;
  slot.is_used = true;
  return slot;
}

int WordScorer::number_trigrams(Symbols haystack) {
  slots_.assign(std::bit_ceil(2 * (needle_.size() + haystack.size())), {.last = -1});
  for (const Symbol symbol : needle_) slot_of(symbol).is_wanted = true;
  places_.resize(haystack.size());
  int shared = 0;
  for (size_t place = 0; place < haystack.size(); ++place) {
    Slot& slot = *(places_[place] = &slot_of(haystack[place]));
    shared += slot.is_wanted && std::exchange(slot.last, 0) < 0 ? 1 : 0;
  }
  for (Slot* const slot : places_) slot->last = -1;
  return shared;
}

double WordScorer::score_of(Window window) const {
  return static_cast<double>(window.shared) /
         (static_cast<int>(needle_.size()) + window.size - window.shared);
}

// The earliest of the best, as reals tell them apart.
WordScorer::Window WordScorer::best_start(Window window, int end, Stretch stretch) {
  pacer_.spend(end - window.start);
  Window best = window;
  auto best_score = static_cast<float>(score_of(best));
  while (window.start < end && window.shared > 0) {
    const Slot& left = *places_[window.start];
    const bool is_gone = left.last == window.start;
    const bool may_begin = stretch == Stretch::kAnywhere || ends_word_[window.start] != 0;
    window = {window.start + 1, window.shared - (is_gone && left.is_wanted ? 1 : 0),
              window.size - (is_gone ? 1 : 0)};
    if (const auto score = static_cast<float>(score_of(window)); may_begin && score > best_score) {
      best = window;
      best_score = score;
    }
  }
  return best;
}

double WordScorer::score(Bytes haystack, Stretch stretch, double cutoff) {
  const Symbols symbols = spell_in_order(encoding_, haystack, scratch_);
  pacer_.spend(needle_.size() + symbols.size());
  const int shared = number_trigrams(symbols);
  if (shared == 0) return 0;
  if (score_of({0, shared, shared}) < cutoff) return search::kRejected;
  ends_word_.clear();
  if (stretch == Stretch::kAtWords)
    encoding_.for_characters(haystack,
                             [&](Character last) { ends_word_.push_back(last == ' ' ? 1 : 0); });

  int place = 0;
  while (stretch == Stretch::kAnywhere && !places_[place]->is_wanted) ++place;
  Window window{place, 0, 0};
  double best = 0;
  for (; place < std::ssize(places_); ++place) {
    Slot& slot = *places_[place];
    if (std::exchange(slot.last, place) < window.start) {
      ++window.size;
      window.shared += slot.is_wanted ? 1 : 0;
    }
    if (stretch == Stretch::kAnywhere ? !slot.is_wanted : ends_word_[place] == 0) continue;
    window = best_start(window, place, stretch);
    best = std::max(best, score_of(window));
  }
  return best;
}

}  // namespace pgk::trigram
