#include "measures/tfidf/query_search.h"

#include <array>

#include "runtime/fetch_ahead.h"
#include "runtime/heap.h"

namespace pgk::tfidf {

using search::kSatisfied;
using search::Pair;

QuerySearch::QuerySearch(Context& context, const Lists& lists, const Bitmaps& bitmaps)
    : lists_(lists),
      view_(lists.view()),
      bitmaps_(bitmaps),
      pacer_([&context] { context.check(); }),
      held_(context.memory, lists.masses.size()),
      tallies_(context.memory,
               std::min<size_t>(lists.norms.size(), kCpuWindow) + size_t{2} * kStripTargets) {}

void QuerySearch::begin(const search::Scan& scan, uint32_t query, Pairs& found) {
  held_.clear(std::span(ranks_).first(query_.size));
  const Symbols text = scan.queries.view()[query];
  pacer_.spend(16 * (text.size() + 1));
  if (ranks_.size() < text.size()) ranks_.resize(text.size());
  query_ = lists_.read_query(text, ranks_.data(), strangers_);
  for (const uint32_t rank : std::span(ranks_).first(query_.size)) held_.add(rank);

  scan_ = &scan;
  entry_ = scan.queries.texts[query].entry;
  texts_ = scan.ranges[query];
  places_ = lists_.places_of(texts_);
  cutoff_ = scan.cutoffs[query];
  found_ = &found;
  first_pair_ = found.size();
}

double QuerySearch::find_best() {
  if (!lists_.serves(query_, places_) || (cutoff_ <= 0 && scan_->keep >= texts_.size())) {
    score_each(places_);
    return cutoff_;
  }
  // The best matches are mostly about as heavy as the query, so that window comes first.
  Range near = places_;
  if (near.size() > kCpuWindow) {
    const float* const own =
        std::lower_bound(view_.norms + near.begin, view_.norms + near.end, norm_of(query_.mass));
    near.end =
        std::clamp<size_t>(own - view_.norms + kCpuWindow / 2, near.begin + kCpuWindow, near.end);
    near.begin = near.end - kCpuWindow;
  }
  for (const Range part : {near, {places_.begin, near.begin}, {near.end, places_.end}}) {
    for (uint32_t begin = part.begin; begin < part.end; begin += kCpuWindow)
      read_lists(part & Range{begin, begin + kCpuWindow});
  }
  if (cutoff_ <= 0) add_strangers();
  return cutoff_;
}

bool QuerySearch::find_all(Range window, size_t most_pairs) {
  most_pairs_ = most_pairs;
  const size_t before = found_->size();
  const double cutoff = cutoff_;
  cutoff > 0 && lists_.serves(query_, places_) ? read_lists(window) : score_each(window);
  if (std::exchange(cutoff_, cutoff) == cutoff) return true;
  found_->resize(before);
  return false;
}

void QuerySearch::score_each(Range window) {
  constexpr uint32_t kAhead = 8;
  for (uint32_t place = window.begin; place < window.end && cutoff_ != kSatisfied; ++place) {
    if (place + kAhead < window.end)
      fetch_ahead(view_.ranks + view_.targets[place + kAhead].trigrams.begin);
    offer(view_.targets[place], score(view_.targets[place]));
  }
}

void QuerySearch::read_lists(Range window) {
  if (query_.size == 0 || cutoff_ == kSatisfied) return;
  Bound bound(query_.mass, query_.listed, cutoff_);
  const float* const norms = view_.norms;
  int16_t* const tallies = tallies_.data() + kStripTargets - window.begin;
  Range places = window;
  Mass rest = query_.listed;
  size_t tallied = 0;
  bool has_chosen = false;
  for (auto ranks = std::span(ranks_).first(query_.size); !ranks.empty();
       ranks = ranks.subspan(1)) {
    if (norms[places.end - 1] < bound.least_norm()) break;
    if (norms[places.begin] < bound.least_norm()) {
      places.begin =
          std::lower_bound(norms + places.begin, norms + places.end, bound.least_norm()) - norms;
    }
    if (!bound.reads(static_cast<float>(rest), norms[places.begin])) break;
    if (bitmaps_.has(ranks[0]) && !std::exchange(has_chosen, true) &&
        prefers_bitmaps(bound, ranks, rest, norms[places.begin])) {
      read_bitmaps(bound, ranks, places, tallies);
      break;
    }
    tallied_.push_back(read_list(bound, ranks[0], static_cast<float>(rest), places, tallies));
    tallied += tallied_.back().size();
    rest -= view_.masses[ranks[0]];
  }

  constexpr size_t kTalliesPerStore = 16;
  if (tallied * kTalliesPerStore > window.size()) {
    std::fill_n(tallies + window.begin, window.size(), 0);
  } else {
    for (const std::span<const uint32_t> list : tallied_) {
      for (const uint32_t place : list) tallies[place] = 0;
    }
  }
  tallied_.clear();
}

// Returns the part of it that was tallied. A candidate's tally turns negative, and stays so.
std::span<const uint32_t> QuerySearch::read_list(Bound& bound, uint32_t rank, float rest,
                                                 Range places, int16_t* tallies) {
  constexpr ptrdiff_t kStep = 64;
  constexpr ptrdiff_t kPlacesPerLine = 16;
  constexpr size_t kCandidatesAtOnce = 16;
  const uint32_t* const end = view_.places + view_.starts[rank + 1];
  const uint32_t* const first =
      std::lower_bound(view_.places + view_.starts[rank], end, places.begin);
  const int added = bound.tally_of(view_.masses[rank]);
  const uint32_t* next = first;
  while (next < end && *next < places.end && bound.reads(rest, view_.norms[*next])) {
    const uint32_t* stop = next + std::min(end - next, kStep);
    if (stop[-1] >= places.end) stop = std::lower_bound(next, stop, places.end);
    const auto least = static_cast<int>(bound.least_tally(view_.norms[*next]));
    const std::span<const uint32_t> step(std::exchange(next, stop), stop);
    for (ptrdiff_t line = 0; line < kStep; line += kPlacesPerLine) fetch_ahead(stop + kStep + line);
    // Noting the high ones here would make each store wait for the load before it.
    int highest = -1;
#pragma GCC unroll 4
    for (const uint32_t place : step) {
      const int tally = tallies[place] + added;
      tallies[place] = static_cast<int16_t>(tally);
      highest = std::max(highest, tally);
    }
    if (highest < least) continue;
    for (const uint32_t place : step) {
      if (tallies[place] < least ||
          static_cast<float>(tallies[place]) < bound.least_tally(view_.norms[place]))
        continue;
      tallies[place] = INT16_MIN;
      candidates_.push_back(place);
      fetch_ahead(view_.targets + place);
    }
    if (candidates_.size() >= kCandidatesAtOnce) score_candidates(bound);
  }
  score_candidates(bound);
  pacer_.spend(next - first + kStep);
  return {first, next};
}

bool QuerySearch::prefers_bitmaps(const Bound& bound, std::span<const uint32_t> ranks, Mass rest,
                                  float norm) const {
  size_t count = 0;
  size_t listed = 0;
  for (; count < ranks.size() && bound.reads(static_cast<float>(rest), norm); ++count) {
    listed += view_.starts[ranks[count] + 1] - view_.starts[ranks[count]];
    rest -= view_.masses[ranks[count]];
  }
  return listed * kBitsPerPlace > (count + kBitmapsPerPass) * lists_.targets.size();
}

// Reads all the lists that are left in one pass.
void QuerySearch::read_bitmaps(Bound& bound, std::span<const uint32_t> ranks, Range places,
                               const int16_t* tallies) {
  const auto scale = [&](int shift) {
    strip_lists_.clear();
    for (const uint32_t rank : ranks) {
      const size_t units = ceil_div(bound.tally_of(view_.masses[rank]), size_t{1} << shift);
      strip_lists_.push_back(
          {bitmaps_.of(rank), static_cast<uint8_t>(std::min<size_t>(units, UINT8_MAX))});
    }
  };
  Mass last = view_.masses[ranks.back()];  // the rest from the last of `ranks` on
  std::array<uint32_t, kStripTargets> high{};
  int shift = -1;
  for (uint32_t first = places.begin - places.begin % kStripTargets; first < places.end;
       first += kStripTargets) {
    const float norm = view_.norms[std::max(first, places.begin)];
    while (!bound.reads(static_cast<float>(last), norm)) {
      ranks = ranks.first(ranks.size() - 1);
      if (ranks.empty()) return;
      last += view_.masses[ranks.back()];
    }
    const auto least = static_cast<int16_t>(bound.least_tally(norm));
    if (const int needed = std::bit_width(static_cast<unsigned>(least) / UINT8_MAX); needed > shift)
      scale(shift = needed);
    const size_t count =
        find_high_({first, std::span(strip_lists_).first(ranks.size()), shift, tallies + first},
                   least, high.data());
    for (const uint32_t place : std::span(high).first(count)) {
      if (places.contains(place) && tallies[place] >= 0) candidates_.push_back(place);
    }
    if (count > 0) score_candidates(bound);
    pacer_.spend(4 * ranks.size());
  }
}

void QuerySearch::score_candidates(Bound& bound) {
  for (const uint32_t place : candidates_)
    fetch_ahead(view_.ranks + view_.targets[place].trigrams.begin);
  for (const uint32_t place : candidates_) {
    if (cutoff_ != kSatisfied) offer(view_.targets[place], score(view_.targets[place]));
  }
  candidates_.clear();
  // Any cutoff over 1 ends the search, and an infinite one would not compute.
  bound.raise(std::min(cutoff_, 2.0));
}

// Those that share nothing with the query tie at 0, so the first entries win.
void QuerySearch::add_strangers() {
  for (uint32_t i = places_.begin; i < places_.end && found_->size() - first_pair_ < scan_->keep;
       ++i) {
    const Target& target = view_.targets[lists_.by_entry[i]];
    if (score(target) == 0) offer(target, 0);
  }
}

double QuerySearch::score(const Target& target) {
  ++pairs_scored_;
  pacer_.spend(target.trigrams.size() + 1);
  Mass shared = 0;
  for (const uint32_t rank : std::span(view_.ranks + target.trigrams.begin, target.trigrams.size()))
    shared += view_.masses[rank] & -uint32_t{held_.has(rank)};
  return cosine(shared, query_.mass, target.mass);
}

void QuerySearch::offer(const Target& target, double score) {
  if (score < cutoff_ || !texts_.contains(target.text)) return;
  const Pair pair{entry_, target.entry, score};
  const size_t keep = scan_->keep;
  if (keep == 0) {
    found_->push_back(pair);
    if (found_->size() > most_pairs_) cutoff_ = kSatisfied;
    return;
  }
  if (found_->size() - first_pair_ < keep) {
    found_->push_back(pair);
    if (found_->size() - first_pair_ < keep) return;
    std::ranges::make_heap(std::span(*found_).last(keep), search::Better());
  } else if (search::Better()(pair, (*found_)[first_pair_])) {
    replace_worst(&(*found_)[first_pair_], keep, pair, search::Better());
  }
  cutoff_ = scan_->first_found ? kSatisfied : (*found_)[first_pair_].score;
}

}  // namespace pgk::tfidf
