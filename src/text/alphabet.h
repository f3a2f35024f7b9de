// Numbers the characters of some texts densely from 1, the most frequent first.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "runtime/context.h"
#include "text/encoding.h"
#include "text/positions.h"

namespace pgk {

// All other characters share symbol 0. That loses nothing in a comparison with those texts, in
// which they can equal no character.
class Alphabet {
 public:
  Alphabet(Context& context, Encoding encoding, const Column& texts);

  size_t size() const { return size_; }

  struct Letter {
    Character character;
    Symbol symbol;
  };
  // Each character of one byte, and then the others that it has, in ascending order.
  std::vector<Letter> letters() const;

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

}  // namespace pgk
