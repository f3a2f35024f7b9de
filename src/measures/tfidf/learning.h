// Learns weights by counting the texts that have each trigram. Their order does not matter.
#pragma once

#include <memory_resource>

#include "measures/tfidf/weights.h"
#include "runtime/flat_map.h"

namespace pgk::tfidf {

// ln((1 + texts) / (1 + having)) + 1, with the same bits on any machine.
Weight weight_of(uint64_t having, uint64_t texts);

// Holds nothing but what it takes of its memory. It fails past kMostTrigrams.
class Census {
 public:
  explicit Census(std::pmr::memory_resource& memory) : counts_(&memory) {}

  // Of a text that spell() has given.
  void add_text(Symbols text);
  // These two add what another has counted.
  void add_texts(uint64_t count) { texts_ += count; }
  void add_trigram(Trigram trigram, uint64_t having) { count_of(trigram).having += having; }
  // Before many of those, which come in an order that crowds a smaller table.
  void reserve(size_t trigrams) { counts_.reserve(std::max(trigrams, size())); }

  uint64_t texts() const { return texts_; }
  size_t size() const { return counts_.size(); }
  // Calls use(trigram, having), in no particular order.
  template <class Use>
  void for_each(const Use& use) const {
    for (const auto& [trigram, count] : counts_) use(trigram, count.having);
  }
  WeightTable weights() const;

 private:
  struct Count {
    uint64_t having = 0;
    uint64_t last_text = 0;
  };

  Count& count_of(Trigram trigram);

  uint64_t texts_ = 0;
  FlatMap<Trigram, Count> counts_;
};

}  // namespace pgk::tfidf
