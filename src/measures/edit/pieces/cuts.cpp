#include "measures/edit/pieces/cuts.h"

#include <cmath>

namespace pgk::edit {

Cuts::Cuts(Context& context, Formula formula, const DistinctTexts& targets, double cutoff)
    : formula_(formula), targets_(targets.view()), cutoff_(cutoff), cuts_(&context.memory) {
  context.for_ranges_in_order(targets.size(), kGrain, [&](size_t begin, size_t end) {
    for (const DistinctText& text : targets.texts.subspan(begin, end - begin)) {
      if (text.length >= cuts_.size()) cuts_.resize(text.length + 1);
      ++cuts_[text.length].targets;
    }
  });

  const size_t step = targets.size() / kSampledTargets + 1;
  for (size_t first = 0; first < targets.size(); first += step)
    sample_.push_back(first + (scramble(first + 1) >> 32) % std::min(step, targets.size() - first));
  // Neighbours in the targets' order are alike, and would make their first symbols seem useless.
  const auto length_of = [&](uint32_t target) { return int{targets_.texts[target].length}; };
  std::ranges::sort(
      sample_, {}, [&](uint32_t target) { return std::pair(length_of(target), scramble(target)); });

  for (int length = 0; length < std::ssize(cuts_); ++length) {
    Cut& cut = cuts_[length];
    if (cut.targets == 0 || most_edits_of_target(length) > kMostEditsByPieces) continue;
    context.check();
    cut.pieces = most_edits_of_target(length) + 2;
    place_borders(length, std::ranges::equal_range(sample_, length, {}, length_of), cut);
    key_count_ += size_t{cut.targets} * cut.pieces * (cut.pieces - 1) / 2;
  }
}

// Under a similarity, a longer query may take more.
int Cuts::most_edits_of_target(int length) const {
  int most = std::max(formula_.most_edits(cutoff_, length), 0);
  for (int extra = 1; extra <= kMostEditsByPieces + 1; ++extra) {
    const int edits = formula_.most_edits(cutoff_, length + extra);
    if (extra <= edits) most = edits;
  }
  return most;
}

// So that each piece tells as much. A place where all agree, as in a country's code, tells nothing.
void Cuts::place_borders(int length, std::span<const uint32_t> sample, Cut& cut) const {
  constexpr size_t kMostSymbols = 16384;
  sample = sample.first(std::min(sample.size(), kMostSymbols / (length + 1)));
  std::vector<double> told{0};  // by the places before each
  for (int place = 0; place < length; ++place) {
    size_t equal = 1;
    for (size_t i = 1; i < sample.size(); ++i)
      equal += targets_[sample[i]][place] == targets_[sample[i - 1]][place] ? 1 : 0;
    told.push_back(told.back() - std::log(share(equal, sample.size() + 2)));
  }
  int place = 0;
  for (int number = 1; number < cut.pieces; ++number) {
    const double wanted = told.back() * number / cut.pieces;
    while (place < length && told[place] + told[place + 1] < 2 * wanted) ++place;
    const int latest = std::max(length - (cut.pieces - number), 0);
    cut.borders[number] = std::min(std::max(place, cut.borders[number - 1] + 1), latest);
  }
  cut.borders[cut.pieces] = length;
}

std::optional<std::vector<Probe>> Cuts::probes(int length) const {
  std::vector<Probe> probes;
  const int shortest = std::max(length - formula_.most_edits(cutoff_, length), 0);
  for (int other = shortest; other < std::ssize(cuts_); ++other) {
    const int most = formula_.most_edits(cutoff_, std::max(length, other));
    if (other - length > most) break;
    if (cuts_[other].targets == 0) continue;
    if (most + 2 > cuts_[other].pieces) return std::nullopt;
    add_probes(length, other, most, probes);
  }
  std::ranges::sort(probes, {}, &Probe::edits);
  return probes;
}

void Cuts::add_probes(int length, int target_length, int most, std::vector<Probe>& probes) const {
  const Cut& cut = cuts_[target_length];
  // Calls use(piece, shift) for each place in the query that a piece may have.
  const auto for_places = [&](int number, const auto& use) {
    for (int shift = -most; shift <= most; ++shift) {
      Piece piece = cut.piece(number);
      piece.start += shift;
      if (piece.start < 0 || piece.start + piece.size > length) continue;
      use(piece, shift);
      piece.is_twisted = true;
      if (formula_.swaps && piece.size > 0 && piece.start + piece.size < length) use(piece, shift);
    }
  };
  // The edits that a run of other pieces needs, if `blamed` of them must have one.
  const auto edits_in = [&](int pieces, int blamed, int growth, bool begins_with_swap) {
    const int needed = std::abs(growth) + (begins_with_swap ? 1 : 0);
    return pieces == 0 && needed > 0 ? most + 1 : std::max(blamed, needed);
  };
  for (int i = 0; i <= most; ++i) {
    for_places(i, [&](Piece first, int first_shift) {
      const int before = edits_in(i, i, first_shift, false);
      for (int j = i + 1; before + (j - i - 1) <= most; ++j) {
        for_places(j, [&](Piece second, int shift) {
          const int edits =
              before + edits_in(j - i - 1, j - i - 1, shift - first_shift, first.is_twisted) +
              edits_in(cut.pieces - 1 - j, 0, length - target_length - shift, second.is_twisted);
          if (edits <= most) probes.push_back({edits, target_length, first, second});
        });
      }
    });
  }
}

}  // namespace pgk::edit
