#include "linkage/learning/dependence.h"

#include "linkage/constants.h"
#include "linkage/weights.h"
#include "search/components.h"

namespace pgk::linkage {

void CrossTable::add(const CrossTable& other) {
  for (size_t i = 0; i < cells_.size(); ++i) {
    for (size_t a = 0; a < kLevels; ++a) {
      for (size_t b = 0; b < kLevels; ++b) cells_[i][a][b] += other.cells_[i][a][b];
    }
  }
}

std::vector<Containment> find_containments(Context& context, const Population& population,
                                           std::span<const Profile> profiles) {
  constexpr size_t kShortestPart = 3;
  constexpr size_t kBytesSearched = 256;
  const size_t rows = std::min(population.size(), kRowsForAShape);
  const auto does_contain = [&](const Profile& whole, const Profile& part) {
    size_t having_both = 0;
    size_t containing = 0;
    for (size_t i = 0; i < rows; ++i) {
      const size_t row = i * population.size() / rows;
      const std::string_view outer = view_of(population.value(row, whole.field));
      const std::string_view inner = view_of(population.value(row, part.field));
      if (outer.empty() || inner.empty()) continue;
      ++having_both;
      if (inner.size() >= kShortestPart &&
          outer.substr(0, kBytesSearched).find(inner) != outer.npos)
        ++containing;
    }
    return share(containing, having_both + kFewestRows) > kShareOfAContainment;
  };
  std::vector<Containment> found;
  for (size_t whole = 0; whole < profiles.size(); ++whole) {
    context.check();
    for (size_t part = 0; part < profiles.size(); ++part) {
      if (profiles[part].mean_size < profiles[whole].mean_size &&
          does_contain(profiles[whole], profiles[part]))
        found.push_back({part, whole});
    }
  }
  return found;
}

Dependence::Branch Dependence::branch_of(std::span<const Profile> profiles, const Counts& counts,
                                         size_t f, size_t g) {
  const double smoothing = counts.smoothing;
  Branch branch{f, g, profiles[f].scale().size() - 1, profiles[g].scale().size() - 1};
  const auto count = [&](size_t a, size_t b) {
    return std::max(counts.others.of(f, g)[a][b], 0.0);
  };
  ByLevel of_f{};
  ByLevel of_g{};
  double total = 1e-9;
  for (size_t a = 0; a <= branch.top_f; ++a) {
    for (size_t b = 0; b <= branch.top_g; ++b) {
      of_f[a] += count(a, b);
      of_g[b] += count(a, b);
      total += count(a, b);
    }
  }
  for (size_t a = 0; a <= branch.top_f; ++a) {
    for (size_t b = 0; b <= branch.top_g; ++b) {
      const double expected = of_f[a] * of_g[b] / total;
      // One draw more or less shows nothing.
      const double found =
          std::clamp(expected, count(a, b) - std::min(counts.drawn.of(f, g)[a][b], counts.draw),
                     count(a, b) + counts.draw);
      const double lift = branch.lifts[a][b] =
          weight_of((found + smoothing) / (expected + smoothing));
      branch.information += (found + smoothing) * lift * std::numbers::ln2 - (found - expected);
    }
  }
  branch.implied = count(branch.top_f, branch.top_g) /
                   (std::min(of_f[branch.top_f], of_g[branch.top_g]) + smoothing);
  return branch;
}

Dependence::Dependence(std::span<const Profile> profiles, const Counts& counts,
                       std::span<const Containment> containments)
    : containments_(containments) {
  std::vector<Branch> all;
  for (size_t f = 0; f < profiles.size(); ++f) {
    for (size_t g = f + 1; g < profiles.size(); ++g)
      all.push_back(branch_of(profiles, counts, f, g));
  }
  std::ranges::stable_sort(all, std::greater(), &Branch::information);
  Memory uncounted;
  const search::Components joined(uncounted, profiles.size());
  for (const Branch& branch : all) {
    if (joined.root(branch.f) == joined.root(branch.g)) continue;
    joined.merge(branch.f, branch.g);
    tree_.push_back(branch);
  }
}

double Dependence::counted_twice(const Evidence& evidence, size_t pair,
                                 std::span<const double> weights) const {
  const uint8_t* const levels = evidence.levels(pair);
  const float* const rarities = evidence.rarities(pair);
  double twice = 0;
  for (const Branch& branch : tree_) {
    twice += branch.lifts[levels[branch.f]][levels[branch.g]];
    // If one equal value implies the other, a rare town is rare only once.
    if (levels[branch.f] == branch.top_f && levels[branch.g] == branch.top_g)
      twice += branch.implied * std::max(std::min(rarities[branch.f], rarities[branch.g]), 0.0F);
    // And someone who moves, moves only once.
    if (evidence.differs(pair, branch.f) && evidence.differs(pair, branch.g))
      twice += branch.implied * std::min(std::max(weights[branch.f], weights[branch.g]), 0.0);
  }
  // Namesakes have similar addresses, but too few of them are seen for the tree to know. So a whole
  // that is only similar proves nothing that its parts do.
  std::array<double, kMostFields> of_parts{};
  std::array<double, kMostFields> taken_back{};
  for (const auto [part, whole] : containments_) {
    of_parts[whole] += std::max(weights[part], 0.0);
    for (const Branch& branch : tree_) {
      if (std::minmax(part, whole) == std::minmax(branch.f, branch.g))
        taken_back[whole] += branch.lifts[levels[branch.f]][levels[branch.g]];
    }
  }
  for (size_t field = 0; field < evidence.width(); ++field) {
    if (of_parts[field] > 0 && weights[field] > 0 &&
        size_t{levels[field]} + 1 < evidence.profiles[field].scale().size())
      twice += std::max(std::min(of_parts[field], weights[field]) - taken_back[field], 0.0);
  }
  return twice;
}

}  // namespace pgk::linkage
