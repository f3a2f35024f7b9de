#include "measures/tfidf/weights.h"

namespace pgk::tfidf {

void Weights::validate() const {
  require(std::has_single_bit(slots.size()) &&
              std::ranges::any_of(slots, [](const Slot& slot) { return slot.trigram == 0; }) &&
              std::ranges::none_of(slots, [](const Slot& slot) { return slot.mass == 0; }),
          "bad weights");
}

WeightTable::WeightTable(size_t count, Weight unseen)
    : slots_(std::bit_ceil(2 * std::max<size_t>(count, 1)), {0, uint32_t{unseen} * unseen}) {}

bool WeightTable::add(Trigram trigram, Weight weight) {
  Weights::Slot& slot = slots_[view().place_of(trigram)];
  return std::exchange(slot, {trigram, uint32_t{weight} * weight}).trigram == 0;
}

}  // namespace pgk::tfidf
