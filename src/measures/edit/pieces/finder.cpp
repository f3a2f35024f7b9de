#include "measures/edit/pieces/finder.h"

#include "runtime/fetch_ahead.h"

namespace pgk::edit {

using search::Pair;

Finder::Finder(Context& context, Formula formula, const search::TiledTargets& targets,
               const Cuts& cuts, const PieceIndex& index, const search::Scan& scan)
    : formula_(formula),
      queries_(scan.queries.view()),
      targets_(targets.texts().view()),
      index_(index),
      scan_(scan),
      prober_(cuts, targets.texts(), scan),
      pacer_([&context] { context.check(); }),
      scorer_(context.memory, pacer_, targets.alphabet_size()),
      pairs_(&context.memory) {}

// For the best few, it takes the probes an edit at a time, since their pairs may spare it the rest.
std::optional<std::span<const Pair>> Finder::find(uint32_t query) {
  const std::vector<Probe>* const probes = prober_.probes(query);
  if (probes == nullptr) return std::nullopt;
  pairs_.clear();
  double cutoff = scan_.cutoffs[query];
  for (auto begin = probes->begin(), end = begin;
       begin != probes->end() && cutoff != search::kSatisfied; begin = end) {
    end = scan_.keep == 0 ? probes->end()
                          : std::ranges::upper_bound(*probes, begin->edits, {}, &Probe::edits);
    look_up(query, {begin, end}, cutoff);
    if (!list_candidates(query)) return std::nullopt;
    score_candidates(query, cutoff);
    if (scan_.keep == 0) break;

    std::ranges::sort(pairs_, search::Better());
    pairs_.erase(std::ranges::unique(pairs_, {}, &Pair::target).begin(), pairs_.end());
    if (pairs_.size() < scan_.keep) continue;
    pairs_.resize(scan_.keep);
    cutoff = scan_.first_found ? search::kSatisfied : pairs_.back().score;
  }
  scan_.cutoffs[query] = cutoff;
  return pairs_;
}

// Each step here and below is taken for all at once, so that their misses overlap.
void Finder::look_up(uint32_t query, std::span<const Probe> probes, double cutoff) {
  const Symbols text = queries_[query];
  const int length = static_cast<int>(text.size());
  const uint32_t block = prober_.block(query);
  look_ups_.clear();
  for (const Probe& probe : probes) {
    const int most = formula_.most_edits(cutoff, std::max(length, probe.target_length));
    if (probe.edits > most) continue;
    pacer_.spend(text.size() + 1);
    look_ups_.push_back({probe.key(block, text), most_unshared(most, length, probe.target_length)});
    index_.prefetch(look_ups_.back().key);
  }
  for (LookUp& one : look_ups_) {
    constexpr size_t kInALine = 64 / sizeof(Posting);
    one.postings = index_.find(one.key);
    for (size_t i = 0; i < std::min(one.postings.size(), 4 * kInALine); i += kInALine)
      fetch_ahead(&one.postings[i]);
  }
}

bool Finder::list_candidates(uint32_t query) {
  constexpr size_t kRun = 1024;
  const uint32_t features = Posting::of(queries_, query).features;
  const Range range = scan_.ranges[query];
  candidates_.clear();
  for (const LookUp& one : look_ups_) {
    for (size_t first = 0; first < one.postings.size(); first += kRun) {
      const auto run = one.postings.subspan(first, std::min(kRun, one.postings.size() - first));
      pacer_.spend(run.size());
      // Without a branch, which no predictor could learn.
      std::array<uint32_t, kRun> passed;
      size_t count = 0;
      for (const Posting& posting : run) {
        passed[count] = posting.target;
        count +=
            search::count_ones_by_shifts(features ^ posting.features) <= one.most_unshared ? 1 : 0;
      }
      for (const uint32_t target : std::span(passed).first(count)) {
        if (!range.contains(target)) continue;
        fetch_ahead(&targets_.fields[target]);
        candidates_.push_back(target);
      }
      if (candidates_.size() > kMostCandidates) return false;
    }
  }
  std::ranges::sort(candidates_);
  candidates_.erase(std::ranges::unique(candidates_).begin(), candidates_.end());
  return true;
}

void Finder::score_candidates(uint32_t query, double cutoff) {
  const DistinctText& own = queries_.texts[query];
  for (const uint32_t target : candidates_) fetch_ahead(targets_[target].data());
  for (const uint32_t target : candidates_) {
    ++pairs_scored;
    const double score = scorer_.score(formula_, queries_[query], targets_[target], cutoff);
    if (score < cutoff) continue;
    const DistinctText& other = targets_.texts[target];
    if (!scan_.prefixes.contains(common_head(own.head, other.head))) continue;
    pairs_.push_back({own.entry, other.entry, score});
    if (scan_.first_found) return;
  }
}

}  // namespace pgk::edit
