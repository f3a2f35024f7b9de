#include "measures/pair_scorer.h"

namespace pgk::measures {

template <class WideSymbol>
Symbols PairScorer::encode(Bytes text, std::vector<Symbol>& symbols,
                           const WideSymbol& wide_symbol) const {
  if (speller_ != nullptr) return speller_(encoding_, text, symbols);
  if (symbols.size() < text.size()) symbols.resize(text.size());
  Symbol* end = symbols.data();
  encoding_.for_characters(text, [&](Character character) {
    *end++ = character < kByteValues ? character : wide_symbol(character);
  });
  return {symbols.data(), end};
}

void PairScorer::set_query(const Formula& formula, Bytes query) {
  scorer_.forget(formula_);  // while the last query's symbols are still there
  formula_ = formula;
  speller_ = spelling_of(formula).speller;
  // A script's characters keep their numbers from query to query, up to a point.
  if (wide_.size() > kMaxLength) wide_ = {};
  query_ = encode(query, query_symbols_, [&](Character character) {
    return wide_.try_emplace(character, kStranger + 1 + wide_.size()).first->second;
  });
  if (const size_t size = kStranger + 1 + wide_.size(); size > alphabet_size_) {
    scorer_ = {memory_, pacer_, std::bit_ceil(size)};
    alphabet_size_ = std::bit_ceil(size);
  }
}

double PairScorer::score(Bytes target, double cutoff) {
  const Symbols symbols = encode(target, target_symbols_, [&](Character character) {
    const auto found = wide_.find(character);
    return found == wide_.end() ? kStranger : found->second;
  });
  return scorer_.score(formula_, query_, symbols, cutoff);
}

double PairScorer::score(const Formula& formula, Bytes query, Bytes target) {
  const search::Traits traits = traits_of(formula);
  // A short query takes less to set up.
  if (traits.is_symmetric && query.size() > target.size()) std::swap(query, target);
  set_query(formula, query);
  return score(target, traits.lowest_score);
}

double PairScorer::bound(int size, int shared, int prefix) const {
  return with_measure(formula_, [&](const auto& measure) {
    return measure.bound(static_cast<int>(query_.size()), size, shared, prefix);
  });
}

bool PairScorer::favours_prefix() const {
  return with_measure(formula_, [](const auto& measure) { return measure.favours_prefix(); });
}

}  // namespace pgk::measures
