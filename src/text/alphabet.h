// Numbers the characters of a call densely, the most frequent first.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>

#include "measures/jaro_winkler/match.h"
#include "runtime/context.h"
#include "search/comparison.h"

namespace pgk::jaro_winkler {

// Only the smaller side's characters are told apart. The others can match nothing, and share
// symbol 0.
class Alphabet {
 public:
  Alphabet(Context& context, const Comparison& comparison);

  size_t size() const { return size_; }

  Symbol operator[](Character character) const {
    if (character < kByteValues) return narrow_[character];
    const auto found = wide_.find(character);
    return found == wide_.end() ? 0 : found->second;
  }

 private:
  std::array<Symbol, kByteValues> narrow_{};
  boost::unordered_flat_map<Character, Symbol> wide_;
  size_t size_ = 1;
};

}  // namespace pgk::jaro_winkler
