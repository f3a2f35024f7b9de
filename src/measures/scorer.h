// Scores pairs by any formula, on one core.
#pragma once

#include <tuple>

#include "measures/text_measures.h"

namespace pgk::measures {

template <class List>
class ScorerOf;

template <class... Measures>
class ScorerOf<MeasureList<Measures...>> {
 public:
  ScorerOf(Memory& memory, Pacer& pacer, size_t alphabet_size)
      : scorers_(typename Measures::Scorer(memory, pacer, alphabet_size)...) {}

  // The query's symbols must stay as they are until that measure's next query, or forget().
  double score(const Formula& formula, Symbols query, Symbols target, double cutoff) {
    return std::visit([&](const auto& own) { return of(own).score(own, query, target, cutoff); },
                      formula);
  }

  void forget(const Formula& formula) {
    std::visit([&](const auto& own) { of(own).forget(); }, formula);
  }

 private:
  template <class Own>
  auto& of(const Own& /*formula*/) {
    return std::get<typename Own::Measure::Scorer>(scorers_);
  }

  std::tuple<typename Measures::Scorer...> scorers_;
};

using Scorer = ScorerOf<TextMeasures>;

}  // namespace pgk::measures
