// One text, made ready to be looked up in an index: all that the index knows of a measure.
//
// A measure that an index can serve has `make_probe(measure, encoding, text, pacer)` in its own
// namespace. Its symbols are its characters, or its speller's.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "text/encoding.h"
#include "text/positions.h"

namespace pgk::measures {

class Probe {
 public:
  static constexpr int kLongestPrefix = 4;

  virtual ~Probe() = default;

  // No text of `size` symbols scores more, if at most `shared` of them can be paired with the
  // probe's, and at most `prefix` of its first characters are the probe's. `shared` is at most
  // either size. With all that can be shared, the bound falls as the sizes move apart.
  virtual double bound(int size, int shared, int prefix) const = 0;
  // Whether texts that begin as the probe does are worth looking at first.
  virtual bool favours_prefix() const = 0;
  // As the scalar function has it, or search::kRejected if that is surely below `cutoff`.
  virtual double score(Bytes text, double cutoff) = 0;
};

// Numbers a probe's characters. All the wide characters that it lacks are one symbol.
class ProbeAlphabet {
 public:
  ProbeAlphabet(Encoding encoding, Bytes probe) : encoding_(encoding) {
    encoding.for_characters(probe, [&](Character character) {
      probe_.push_back(
          character < kByteValues ? character : wide_.try_emplace(character, size()).first->second);
    });
  }

  size_t size() const { return kStranger + 1 + wide_.size(); }
  Symbols probe() const { return probe_; }

  // Valid until the next call.
  PGK_HOST_DEVICE Symbols encode(Bytes text) {
    if (other_.size() < text.size()) other_.resize(text.size());
    Symbol* end = other_.data();
    encoding_.for_characters(text, [&](Character character) {
      *end++ = character < kByteValues ? character : wide_symbol(character);
    });
    return {other_.data(), end};
  }

 private:
  static constexpr Symbol kStranger = kByteValues;

  Symbol wide_symbol(Character character) const {
    const auto found = wide_.find(character);
    return found == wide_.end() ? kStranger : found->second;
  }

  Encoding encoding_;
  boost::unordered_flat_map<Character, Symbol> wide_;
  std::vector<Symbol> probe_;
  std::vector<Symbol> other_;
};

}  // namespace pgk::measures
