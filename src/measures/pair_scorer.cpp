#include "measures/pair_scorer.h"

#include "measures/trigram/score.h"
#include "measures/trigram/spelling.h"

namespace pgk::measures {

// While the symbols that the patterns hold are still there.
void PairScorer::forget() {
  patterns_.jaro_winkler.assign({});
  patterns_.edit.forget();
}

Symbols PairScorer::encode(Bytes text, std::vector<Symbol>& symbols) {
  if (symbols.size() < text.size()) symbols.resize(text.size());
  Symbol* end = symbols.data();
  encoding_.for_characters(text, [&](Character character) {
    *end++ = character < kByteValues
                 ? character
                 : wide_.try_emplace(character, kByteValues + wide_.size()).first->second;
  });
  return {symbols.data(), end};
}

std::pair<Symbols, Symbols> PairScorer::encode(Bytes a, Bytes b) {
  forget();
  pacer_.spend(a.size() + b.size());
  // A script's characters keep their numbers from pair to pair, up to a point.
  if (wide_.size() > kMaxLength) wide_ = {};
  Symbols shorter = encode(a, a_);
  Symbols longer = encode(b, b_);
  if (shorter.size() > longer.size()) std::swap(shorter, longer);

  const size_t alphabet_size = kByteValues + wide_.size();
  if (alphabet_size > patterns_.jaro_winkler.alphabet_size())
    patterns_ = make_patterns(std::bit_ceil(alphabet_size));
  return {shorter, longer};
}

double PairScorer::jaro_winkler(jaro_winkler::Scoring scoring, Bytes a, Bytes b) {
  const auto [shorter, longer] = encode(a, b);
  patterns_.jaro_winkler.assign(shorter);
  return patterns_.jaro_winkler.score(scoring, longer, 0);
}

double PairScorer::edit(edit::Scoring scoring, Bytes a, Bytes b) {
  const auto [shorter, longer] = encode(a, b);
  const int most = static_cast<int>(longer.size());
  return patterns_.edit.score(scoring, shorter, longer, scoring.score(most, most));
}

double PairScorer::trigram(Bytes a, Bytes b) {
  forget();
  pacer_.spend(a.size() + b.size());
  return trigram::score(trigram::spell(encoding_, a, a_), trigram::spell(encoding_, b, b_), 0);
}

double PairScorer::field(const record::Rules& rules, size_t field, Bytes a, Bytes b) {
  const record::FieldRule& rule = rules.fields[field];
  if (rule.kind == record::Kind::kTrigram) return trigram(a, b);
  if (rule.kind != record::Kind::kEdit) return jaro_winkler(rules.scoring_of(rule.kind), a, b);
  if (rule.floor == 1) return std::ranges::equal(a, b) ? 1 : 0;
  return edit({.is_similarity = true}, a, b);
}

}  // namespace pgk::measures
