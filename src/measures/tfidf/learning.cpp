#include "measures/tfidf/learning.h"

#include <numbers>

namespace pgk::tfidf {
namespace {

// By the series of 2 atanh, in operations that IEEE 754 defines to the bit. std::log is not one.
double logarithm(double value) {
  constexpr int kLastPower = 21;
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  const double z = (fraction - 1) / (fraction + 1);
  double sum = 0;
  for (int power = kLastPower; power > 0; power -= 2) sum = sum * z * z + 1.0 / power;
  return 2 * z * sum + exponent * std::numbers::ln2;
}

}  // namespace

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
