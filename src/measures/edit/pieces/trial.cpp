#include "measures/edit/pieces/trial.h"

#include "measures/edit/pieces/prober.h"
#include "measures/edit/scorer.h"

namespace pgk::edit {

using search::count_ones_by_shifts;

Trial::Trial(Formula formula, const Cuts& cuts, const search::TiledTargets& targets)
    : formula_(formula), cuts_(cuts), targets_(targets) {
  for (const uint32_t target : cuts.sample()) {
    cuts.for_keys(target, [&](uint64_t key) {
      keys_.push_back({key, Posting::of(targets.texts().view(), target)});
    });
  }
  std::ranges::sort(keys_, {}, &Keyed::key);
}

double Trial::saving(Context& context, const search::Scan& scan) const {
  const TextsView queries = scan.queries.view();
  const TextsView targets = targets_.texts().view();
  const double scale = share(targets_.texts().size(), cuts_.sample().size());
  Prober prober(cuts_, targets_.texts(), scan);
  Pacer pacer([&] { context.check(); });
  Scorer scorer(context.memory, pacer, targets_.alphabet_size());

  const size_t draws = std::min<size_t>(kSampledQueries, scan.part.size());
  double saved = 0;
  for (size_t draw = 0; draw < draws; ++draw) {
    const uint32_t query = scan.part.begin + (2 * draw + 1) * scan.part.size() / (2 * draws);
    const std::vector<Probe>* const probes =
        takes_part(scan, query) ? prober.probes(query) : nullptr;
    if (probes == nullptr) continue;
    const Symbols text = queries[query];
    const int length = static_cast<int>(text.size());
    const double cutoff = scan.cutoffs[query];
    const uint32_t features = Posting::of(queries, query).features;

    double by_pieces = 0;
    bool is_in_a_crowd = false;
    for (const Probe& probe : *probes) {
      const int most = formula_.most_edits(cutoff, std::max(length, probe.target_length));
      if (probe.edits > most) continue;
      by_pieces += kProbeCost + kSymbolCost * (probe.first.size + probe.second.size);
      const auto found =
          std::ranges::equal_range(keys_, probe.key(prober.block(query), text), {}, &Keyed::key);
      pacer.spend(text.size() + found.size());
      for (const auto& [key, posting] : found) {
        by_pieces += scale * kPostingCost;
        if (count_ones_by_shifts(features ^ posting.features) >
                most_unshared(most, length, probe.target_length) ||
            !scan.ranges[query].contains(posting.target))
          continue;
        by_pieces += scale * (kCandidateCost + kSymbolCost * length);
        is_in_a_crowd = is_in_a_crowd ||
                        (scan.keep > 0 &&
                         scorer.score(formula_, text, targets[posting.target], cutoff) >= cutoff);
      }
    }
    // In a crowd, the best few are soon found, and then most tiles are skipped.
    constexpr double kInACrowd = 0.01;
    saved += tile_cost_factor * cost_by_tiles(scan, query, draw) * (is_in_a_crowd ? kInACrowd : 1) -
             by_pieces;
  }
  return saved * share(scan.part.size(), draws);
}

// Each draw takes another part of the sample.
double Trial::cost_by_tiles(const search::Scan& scan, uint32_t query, size_t draw) const {
  constexpr size_t kStep = 8;
  const TextsView targets = targets_.texts().view();
  const search::Signature& own = scan.queries.view().summaries<search::Signature>()[query];
  const int length = scan.queries.texts[query].length;
  double cost = 0;
  size_t count = 0;
  for (size_t i = draw % kStep % cuts_.sample().size(); i < cuts_.sample().size();
       i += kStep, ++count) {
    const uint32_t target = cuts_.sample()[i];
    const int other_length = targets.texts[target].length;
    const int longer = std::max(length, other_length);
    const int most = formula_.most_edits(scan.cutoffs[query], longer);
    if (std::abs(length - other_length) > most) continue;
    const search::Signature& other = targets.summaries<search::Signature>()[target];
    int paired = length;
    for (size_t word = 0; word < std::size(own.words); ++word)
      paired -= count_ones_by_shifts(own.words[word] & ~other.words[word]);
    cost += kFilteredCost + (longer - paired <= most ? kPassedCost : 0);
  }
  return cost * share(scan.ranges[query].size(), count);
}

}  // namespace pgk::edit
