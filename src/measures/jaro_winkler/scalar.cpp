#include "measures/jaro_winkler/scalar.h"

namespace pgk::jaro_winkler {

Symbols ScalarScorer::encode(Encoding encoding, Bytes text, std::vector<Symbol>& symbols) {
  if (symbols.size() < text.size()) symbols.resize(text.size());
  Symbol* end = symbols.data();
  encoding.for_characters(text, [&](Character character) {
    *end++ = character < kByteValues
                 ? character
                 : wide_.try_emplace(character, kByteValues + wide_.size()).first->second;
  });
  return {symbols.data(), end};
}

double ScalarScorer::score(Scoring scoring, Encoding encoding, Bytes a, Bytes b) {
  pattern_.assign({});  // while its symbols are still there
  // A script's characters keep their numbers from pair to pair, up to a point.
  if (wide_.size() > kMaxLength) wide_ = {};
  Symbols shorter = encode(encoding, a, a_);
  Symbols longer = encode(encoding, b, b_);
  if (shorter.size() > longer.size()) std::swap(shorter, longer);

  const size_t alphabet_size = kByteValues + wide_.size();
  if (alphabet_size > pattern_.alphabet_size())
    pattern_ = Pattern(memory_, std::bit_ceil(alphabet_size));
  pattern_.assign(shorter);
  return pattern_.score(scoring, longer, 0);
}

}  // namespace pgk::jaro_winkler
