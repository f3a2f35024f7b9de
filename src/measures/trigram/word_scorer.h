// pg_trgm's word similarities: of a needle's trigrams with those of a stretch of a haystack.
//
// That is not the best of all stretches. A window moves through the haystack, and its start never
// goes back. No score exceeds the share of the needle's trigrams that the haystack has, and that is
// what a search bounds.
#pragma once

#include <vector>

#include "measures/trigram/spelling.h"
#include "runtime/pacer.h"

namespace pgk::trigram {

// Where a stretch may begin and end.
enum class Stretch { kAnywhere, kAtWords };

class WordScorer {
 public:
  // The pacer must outlive it.
  WordScorer(Encoding encoding, Pacer& pacer) : encoding_(encoding), pacer_(pacer) {}

  // Texts are in Form::kWords.
  void set_needle(Bytes words);
  // Or kRejected if it is surely below `cutoff`.
  double score(Bytes haystack, Stretch stretch, double cutoff);

 private:
  // One for each distinct trigram of either text.
  struct Slot {
    Symbol symbol;
    bool is_used;
    bool is_wanted;  // by the needle
    int last;        // its last place in the window, or -1
  };

  // The distinct trigrams from `start` on.
  struct Window {
    int start;
    int shared;
    int size;
  };

  Slot& slot_of(Symbol symbol);
  // Returns how many of the needle's trigrams the haystack has.
  int number_trigrams(Symbols haystack);
  double score_of(Window window) const;
  Window best_start(Window window, int end, Stretch stretch);

  Encoding encoding_;
  Pacer& pacer_;
  std::vector<uint8_t> needle_words_;
  std::vector<Symbol> needle_;
  std::vector<Symbol> scratch_;
  std::vector<Slot> slots_;
  std::vector<Slot*> places_;  // of the haystack
  std::vector<uint8_t> ends_word_;
};

}  // namespace pgk::trigram
