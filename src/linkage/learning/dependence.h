// Fields that repeat each other, as a town and its postcode do, would have their evidence counted
// twice. This takes that back, along a Chow-Liu tree over the pairs that are no matches.
#pragma once

#include "linkage/learning/evidence.h"

namespace pgk::linkage {

using ByLevel = std::array<double, kLevels>;
using ByLevels = std::array<ByLevel, kLevels>;

// For each two fields, how many pairs are at each two levels.
class CrossTable {
 public:
  explicit CrossTable(size_t width) : width_(width), cells_(width * width) {}

  void add(const uint8_t* levels, double mass) {
    for (size_t f = 0; f < width_; ++f) {
      for (size_t g = f; g < width_; ++g) cells_[f * width_ + g][levels[f]][levels[g]] += mass;
    }
  }
  void add(const CrossTable& other);

  // f is at most g.
  const ByLevels& of(size_t f, size_t g) const { return cells_[f * width_ + g]; }

 private:
  size_t width_;
  std::vector<ByLevels> cells_;
};

// Rows mostly have the value of one field within that of another, as a surname in an e-mail
// address.
struct Containment {
  size_t part;
  size_t whole;
};

std::vector<Containment> find_containments(Context& context, const Population& population,
                                           std::span<const Profile> profiles);

class Dependence {
 public:
  struct Counts {
    const CrossTable& others;
    // Their part that is only estimated, by drawn pairs that each stand for so many.
    const CrossTable& drawn;
    double draw;
    double smoothing;  // a dependence counts once it involves about so many pairs
  };

  // Keeps the containments.
  Dependence(std::span<const Profile> profiles, const Counts& counts,
             std::span<const Containment> containments);

  // `weights` are those of the pair's fields.
  double counted_twice(const Evidence& evidence, size_t pair,
                       std::span<const double> weights) const;

 private:
  struct Branch {
    size_t f;
    size_t g;
    size_t top_f;
    size_t top_g;
    ByLevels lifts{};
    double information = 0;
    double implied = 0;  // how far an equal value in one means an equal value in the other
  };

  static Branch branch_of(std::span<const Profile> profiles, const Counts& counts, size_t f,
                          size_t g);

  std::vector<Branch> tree_;
  std::span<const Containment> containments_;
};

}  // namespace pgk::linkage
