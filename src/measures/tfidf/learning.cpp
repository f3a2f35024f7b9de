#include "measures/tfidf/learning.h"

#include "runtime/arithmetic.h"

namespace pgk::tfidf {

Weight weight_of(uint64_t having, uint64_t texts) {
  const double rarity = (1 + static_cast<double>(texts)) / (1 + static_cast<double>(having));
  return static_cast<Weight>(std::round(1000 * (logarithm(rarity) + 1)));
}

Census::Count& Census::count_of(Trigram trigram) {
  Count& count = counts_[trigram];
  if (size() > kMostTrigrams) {
    throw Error(sqlstate::kLimitExceeded,
                "the texts have more than " + std::to_string(kMostTrigrams) + " different trigrams",
                {}, "Learn from a sample of them, as with TABLESAMPLE.");
  }
  return count;
}

void Census::add_text(Symbols text) {
  ++texts_;
  for_trigrams(text, [&](Trigram trigram) {
    Count& count = count_of(trigram);
    count.having += std::exchange(count.last_text, texts_) != texts_ ? 1 : 0;
  });
}

WeightTable Census::weights() const {
  WeightTable table(size(), weight_of(0, texts_));
  for_each(
      [&](Trigram trigram, uint64_t having) { table.add(trigram, weight_of(having, texts_)); });
  return table;
}

}  // namespace pgk::tfidf
