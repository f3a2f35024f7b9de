#include "measures/tfidf/scorer.h"

namespace pgk::tfidf {

double Scorer::score(const Weights& weights, Bytes a, Bytes b) {
  enum Owner : uint8_t { kNobody, kFirst, kSecond };
  // Sparse, since each collision is a mispredicted branch.
  const size_t size = std::bit_ceil(4 * (a.size() + b.size()));
  if (trigrams_.size() < size) trigrams_.resize(size);
  owners_.assign(size, kNobody);

  Mass shared = 0;
  const auto weigh = [&, trigrams = trigrams_.data(), owners = owners_.data()](Bytes text,
                                                                               Owner owner) {
    Mass total = 0;
    for_trigrams(spell({}, text, letters_), [&](Trigram trigram) {
      size_t place = (scramble(trigram) >> 32) & (size - 1);
      while (owners[place] != kNobody && trigrams[place] != trigram)
        place = (place + 1) & (size - 1);
      const uint8_t last_owner = std::exchange(owners[place], owner);
      if (last_owner == owner) return;
      trigrams[place] = trigram;
      const Mass mass = weights.mass_of(trigram);
      total += mass;
      shared += last_owner == kNobody ? 0 : mass;
    });
    return total;
  };
  const Mass of_a = weigh(a, kFirst);
  const Mass of_b = weigh(b, kSecond);
  return cosine(shared, of_a, of_b);
}

}  // namespace pgk::tfidf
