// Cuts targets into pieces, and says where a query must look for them.
//
// A target that may take d edits is cut into d + 2 pieces, and has a key for any two of them. Blame
// each edit on one piece: an insertion on the piece of the next symbol, or else on the last, and a
// swap on the piece of its second symbol. At least two pieces go unblamed. Each of those is in the
// query, shifted by the insertions and deletions before it; and perhaps twisted, if its last symbol
// was swapped with the next piece's first.
//
// A probe stands for one way in which two pieces may be the first that go unblamed. That takes an
// edit in each other piece before the second, and enough edits before, between and after the two
// for their shifts and twists. So a pair at distance e shares a key with a probe of at most e
// edits.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "measures/edit/pieces/tuning.h"
#include "measures/edit/score.h"
#include "runtime/keys.h"

namespace pgk::edit {

// Where a piece would be in the query.
struct Piece {
  int number;
  int start;
  int size;
  bool is_twisted = false;

  uint64_t hash(Symbols text) const {
    uint64_t sum = number + 1;
    for (int i = 0; i < size; ++i)
      sum = sum * 0x9e3779b97f4a7c15 + text[start + i + (is_twisted && i == size - 1 ? 1 : 0)];
    return scramble(sum);
  }
};

inline uint64_t key_of(uint32_t block, int target_length, uint64_t first, uint64_t second) {
  return scramble((uint64_t{block} << 32 | target_length) ^ (first + second));
}

struct Probe {
  int edits;
  int target_length;
  Piece first;
  Piece second;

  uint64_t key(uint32_t block, Symbols query) const {
    return key_of(block, target_length, first.hash(query), second.hash(query));
  }
};

class Cuts {
 public:
  // For pairs that reach `cutoff`.
  Cuts(Context& context, Formula formula, const DistinctTexts& targets, double cutoff);

  double cutoff() const { return cutoff_; }
  size_t key_count() const { return key_count_; }
  // Targets, drawn at random.
  std::span<const uint32_t> sample() const { return sample_; }

  template <class Use>
  void for_keys(uint32_t target, const Use& use) const {
    const Symbols text = targets_[target];
    const Cut& cut = cuts_[text.size()];
    std::array<uint64_t, kMostPieces> hashes;
    for (int second = 0; second < cut.pieces; ++second) {
      hashes[second] = cut.piece(second).hash(text);
      for (int first = 0; first < second; ++first)
        use(key_of(targets_.texts[target].block, static_cast<int>(text.size()), hashes[first],
                   hashes[second]));
    }
  }

  // For a query of that length, the fewest edits first. None if it may take too many.
  std::optional<std::vector<Probe>> probes(int length) const;

 private:
  static constexpr int kMostPieces = kMostEditsByPieces + 2;

  // Of the targets of one length. If they are too short, their first pieces are empty.
  struct Cut {
    Piece piece(int number) const {
      return {number, borders[number], borders[number + 1] - borders[number]};
    }

    uint32_t targets = 0;
    uint16_t pieces = 0;  // none if they may take too many edits
    std::array<uint16_t, kMostPieces + 1> borders{};
  };

  int most_edits_of_target(int length) const;
  void place_borders(int length, std::span<const uint32_t> sample, Cut& cut) const;
  void add_probes(int length, int target_length, int most, std::vector<Probe>& probes) const;

  const Formula formula_;
  const TextsView targets_;
  const double cutoff_;
  std::vector<uint32_t> sample_;
  std::pmr::vector<Cut> cuts_;  // by length
  size_t key_count_ = 0;
};

}  // namespace pgk::edit
