#include "index/search/search.h"

#include <ranges>

#include "index/segment.h"

namespace pgk::index {

constexpr int kLongestPrefix = measures::TextMeasure::kLongestPrefix;

void Search::follow(const Contents& contents) {
  if (!stripes_.empty() || !pending_rows_.empty()) {
    std::vector<Owner> owners;
    for (const Segment& segment : contents.segments()) owners.push_back(segment.owner);
    std::ranges::sort(owners);
    forget_all_but(owners);
  }
  contents.for_pending([&](const Posting& posting) { add_pending(posting); });
  for (const Segment& segment : contents.segments()) {
    const auto place = std::ranges::lower_bound(begun_, segment.owner);
    if (place != begun_.end() && *place == segment.owner) continue;
    add_segment(segment);
    begun_.insert(place, segment.owner);
  }
}

void Search::forget_all_but(const std::vector<Owner>& owners) {
  const auto is_gone = [&](const auto& part) {
    return part.stripe == kNone || !std::ranges::binary_search(owners, stripes_[part.stripe].owner);
  };
  std::erase_if(cells_, is_gone);
  std::make_heap(cells_.begin(), cells_.end());
  std::erase_if(scored_, is_gone);
  if (request_.is_ordered) std::make_heap(scored_.begin(), scored_.end());
  if (is_gone(current_)) {
    unread_rows_ = {};
    rows_.clear();
  }
  pending_rows_.clear();
  for (StripeState& state : stripes_) {
    if (!std::ranges::binary_search(owners, state.owner)) state = {state.owner, state.root};
  }
}

void Search::add_pending(const Posting& posting) {
  if (!is_wanted(posting.tenant)) return;
  const auto number = static_cast<uint32_t>(pending_rows_.size());
  pending_rows_.push_back(posting.row);
  if (!posting.has_score()) return add_unscored(posting.size, kNone, number);
  const double score = question_.score(posting.text, request_.cutoff);
  if (score >= request_.cutoff) add_scored({score, kNone, number});
}

void Search::add_segment(const Segment& segment) {
  const uint32_t size = question_.posting.size;
  for (const StripeSummary& stripe : read_directory(pages_, segment, request_.tenant)) {
    const double bound =
        stripe.greatest_size >= kTooLongSize
            ? kNullFirstScore
            : question_.bound(std::clamp(size, stripe.least_size, stripe.greatest_size), size,
                              kLongestPrefix);
    add_cell({bound, Cell::Holds::kStripe, static_cast<uint32_t>(stripes_.size())});
    stripes_.push_back({segment.owner, stripe.root});
  }
}

void Search::add_cell(const Cell& cell) {
  if (cell.bound < request_.cutoff) return;
  cells_.push_back(cell);
  std::push_heap(cells_.begin(), cells_.end());
}

void Search::add_scored(Scored scored) {
  scored_.push_back(scored);
  if (request_.is_ordered) std::push_heap(scored_.begin(), scored_.end());
}

void Search::add_unscored(uint32_t size, uint32_t stripe, uint32_t text) {
  if (size == kTooLongSize && request_.puts_too_long_first) {
    add_scored({kTooLongFirstScore, stripe, text});
  } else if (request_.null_score) {
    add_scored({size == kNullSize ? *request_.null_score : kTooLongScore, stripe, text});
  }
}

std::optional<Hit> Search::next(const std::function<bool()>& must_pause) {
  constexpr uint32_t kRowsAtOnce = 512;
  while (rows_.empty()) {
    if (unread_rows_.size() == 0) {
      const std::optional<Scored> text = next_text(must_pause);
      if (!text) return std::nullopt;
      current_ = *text;
      if (current_.stripe == kNone) {
        rows_ = {pending_rows_[current_.text]};
      } else {
        unread_rows_ = stripes_[current_.stripe].search->stripe().rows_of(current_.text);
      }
    }
    if (unread_rows_.size() > 0) {
      const Stripe& stripe = stripes_[current_.stripe].search->stripe();
      rows_.resize(std::min(unread_rows_.size(), kRowsAtOnce));
      stripe.blob().read(stripe.row_at(unread_rows_.begin), std::span(rows_));
      unread_rows_.begin += rows_.size();
      std::ranges::reverse(rows_);
    }
    std::erase_if(rows_, [](Row row) { return row.is_dead(); });
  }
  const Hit hit{current_.score, rows_.back()};
  rows_.pop_back();
  return hit;
}

// In an ordered search, a text is due once no cell can beat it.
std::optional<Search::Scored> Search::next_text(const std::function<bool()>& must_pause) {
  while (!cells_.empty() &&
         (scored_.empty() || (request_.is_ordered && scored_[0].score < cells_[0].bound))) {
    std::pop_heap(cells_.begin(), cells_.end());
    const Cell cell = cells_.back();
    cells_.pop_back();
    if (cell.holds == Cell::Holds::kStripe) open_stripe(cell.stripe);
    if (cell.holds == Cell::Holds::kRun) score_best_of(cell);
    if (cell.holds == Cell::Holds::kDropped) score_dropped(cell);
    if (request_.is_ordered && scored_.size() * sizeof(Scored) > request_.memory) drop_worse_half();
    if (must_pause && must_pause()) return std::nullopt;
  }
  if (scored_.empty()) return std::nullopt;
  if (request_.is_ordered) std::pop_heap(scored_.begin(), scored_.end());
  const Scored best = scored_.back();
  scored_.pop_back();
  return best;
}

void Search::open_stripe(uint32_t stripe) {
  // With no order to keep, one stripe is finished before the next is opened.
  if (!request_.is_ordered && last_opened_ != kNone) stripes_[last_opened_].search = nullptr;
  last_opened_ = stripe;
  StripeState& state = stripes_[stripe];
  state.search = std::make_unique<StripeSearch>(pages_, state.owner, state.root, question_);
  const int most = state.search->most_shared();
  runs_.clear();
  for (const Piece& piece : state.search->stripe().pieces()) {
    if (!is_wanted(piece.tenant)) continue;
    if (!piece.has_scores()) {
      add_unscored(piece.size, stripe, piece.texts.begin);
    } else if (question_.bound(piece.size, most, kLongestPrefix) >= request_.cutoff) {
      state.search->append_runs(piece, runs_);
    }
  }
  if (!request_.is_ordered) return score_to_cutoff(stripe);
  for (const Run& run : runs_)
    add_cell({question_.bound(run.size, most, run.prefix), Cell::Holds::kRun, stripe, run, most});
}

void Search::score_to_cutoff(uint32_t stripe) {
  StripeSearch& search = *stripes_[stripe].search;
  const int most = search.most_shared();
  const auto falls_short = [&](const Run& run, int shared) {
    return question_.bound(run.size, shared, run.prefix) < request_.cutoff;
  };
  std::erase_if(runs_, [&](const Run& run) { return falls_short(run, most); });
  if (runs_.empty()) return;
  std::ranges::sort(runs_, {}, [](const Run& run) { return run.texts.begin; });
  search.count({runs_.front().texts.begin, runs_.back().texts.end});
  selected_.clear();
  for (const Run& run : runs_) {
    const auto counts = std::views::iota(0, most + 1);
    const int fewest =
        *std::ranges::partition_point(counts, [&](int shared) { return falls_short(run, shared); });
    search.counts().select(run.texts, fewest, most, selected_);
  }
  score_selected(stripe);
}

void Search::score_best_of(Cell cell) {
  StripeSearch& search = *stripes_[cell.stripe].search;
  // Other runs will follow, and a bitmap takes little longer to read whole than in part.
  if (!search.has_counts()) search.count({0, search.stripe().header().text_count});
  selected_.clear();
  // Features that share a bitmap can make a count greater than the size. The bound is the same.
  const int least = std::min(cell.most_shared, static_cast<int>(cell.run.size));
  cell.most_shared = search.counts().select(cell.run.texts, least, cell.most_shared, selected_);
  score_selected(cell.stripe);
  if (cell.most_shared == Counts::kNoCount) return;
  cell.bound = question_.bound(cell.run.size, cell.most_shared, cell.run.prefix);
  add_cell(cell);
}

void Search::score_selected(uint32_t stripe) {
  scores_.clear();
  stripes_[stripe].search->score(selected_, request_.cutoff, scores_);
  for (size_t i = 0; i < scores_.size(); ++i) {
    if (scores_[i] >= request_.cutoff) add_scored({scores_[i], stripe, selected_[i]});
  }
}

// A dropped text keeps one bit, and is scored again when the best of its stripe's is due.
void Search::drop_worse_half() {
  const auto middle = scored_.begin() + static_cast<ptrdiff_t>(ceil_div(scored_.size(), 2));
  std::ranges::nth_element(scored_, middle, std::greater(), &Scored::score);
  const auto kept = std::remove_if(middle, scored_.end(), [&](const Scored& scored) {
    if (scored.stripe == kNone) return false;
    StripeState& state = stripes_[scored.stripe];
    const Stripe& stripe = state.search->stripe();
    if (!stripe.piece_of(scored.text).has_scores()) return false;
    state.is_dropped.resize(stripe.header().text_count);
    state.is_dropped[scored.text] = true;
    if (state.best_dropped < scored.score) {
      state.best_dropped = scored.score;
      add_cell({scored.score, Cell::Holds::kDropped, scored.stripe});
    }
    return true;
  });
  scored_.erase(kept, scored_.end());
  std::make_heap(scored_.begin(), scored_.end());
}

void Search::score_dropped(const Cell& cell) {
  StripeState& state = stripes_[cell.stripe];
  if (state.best_dropped != cell.bound) return;  // a later cell has taken this one's place
  selected_.clear();
  for (size_t text = 0; text < state.is_dropped.size(); ++text) {
    if (state.is_dropped[text]) selected_.push_back(text);
  }
  state.is_dropped.clear();
  state.best_dropped.reset();
  score_selected(cell.stripe);
}

}  // namespace pgk::index
