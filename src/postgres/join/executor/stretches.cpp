// How many outer rows a Fuzzy Join takes next, and how it joins them.
#include "postgres/join/executor/join.h"

namespace pgk::postgres::join {
namespace {

// One large batch is the fastest, but small ones give a cursor its first rows sooner.
constexpr size_t kFirstBatchRows = 256;
constexpr size_t kBatchGrowth = 8;
// Fewer are read or prepared too quickly to gain from doing both at once.
constexpr size_t kManyRows = 32768;
// With fewer inner rows, a cursor has its first rows from the search within milliseconds.
constexpr double kFewToWaitFor = 8192;
// Between two looks at the clock.
constexpr size_t kRowsAtOnce = 4096;
// For sizing the sort that restores the outer order.
constexpr double kUsualPairsPerRow = 4;

}  // namespace

void Join::begin_batch() {
  const bool gives_rows = can_pair_ || plan_.keeps_unmatched(kOuter) || recheck_.applies();
  if (!gives_rows || !outer_.has_more()) return end_batches();
  outer_.begin_part();
  memory_.fill_outer(batch_rows(), can_pair_, parts_.state());
  matched_outer_.reset(outer_.rows().size());
  stretch_ = {};
  stage_ = Stage::kStretch;
}

// One process has the inner rows prepared, while all read their first batches. No process may give
// a row before it has left the team: the leader might then wait for a worker that waits for it.
void Join::begin_with_team() {
  team_.gather_inner();
  can_pair_ = !parts_.is_empty();
  Matcher& matcher = matchers_.all()[0];
  matcher.searcher().share_by(team_.token());
  if (!team_.may_exchange()) return team_.leave();

  outer_.begin_part();
  memory_.fill_outer(kManyRows, true, InnerRows::kWhole);
  stretch_ = {};
  if (team_.enrol()) matcher.announce(quota(), outer_rows_to_come() * team_.size());
  memory_.fill_outer(kMaxEntries, true, InnerRows::kWhole);
  team_.exchange_outer();
  team_.await_targets(matcher.searcher());
  team_.leave();
  matched_outer_.reset(outer_.rows().size());
  stage_ = Stage::kStretch;
}

size_t Join::batch_rows() const {
  const size_t before = outer_.position();
  const InnerRows inner = parts_.state();
  // A nested loop reads no row in vain, and this reads half as many again at most.
  if (plan_.demand == Demand::kLimit && inner != InnerRows::kInParts) {
    const size_t least = before == 0 ? plan_.least_outer_rows : rows_to_share_a_search();
    return std::max({least, before / 2, size_t{1}});
  }
  if (plan_.demand == Demand::kLimit ||
      (plan_.demand == Demand::kCursor && inner != InnerRows::kInParts)) {
    return std::max(kFirstBatchRows, (kBatchGrowth - 1) * before);
  }
  return inner == InnerRows::kToCome ? kManyRows : kMaxEntries;
}

// Each search goes through all of the inner rows, beside which a few outer rows may cost nothing.
size_t Join::rows_to_share_a_search() const {
  constexpr double kMost = 16;
  constexpr double kPart = 0.1;
  if (parts_.state() != InnerRows::kWhole) return 0;
  const Plan& outer = *children_[kOuter]->plan;
  const Cost each = (outer.total_cost - outer.startup_cost) / std::max(outer.plan_rows, 1.0);
  return static_cast<size_t>(
      std::min(kPart * parts_.expected_rows() * cpu_tuple_cost / (each + cpu_tuple_cost), kMost));
}

// After this stretch: a guess, by which the search decides where to run and how much to prepare.
size_t Join::outer_rows_to_come() {
  const size_t held = outer_.rows().size() - stretch_.end;
  if (plan_.demand == Demand::kLimit) return held + outer_.rows_read();
  if (!outer_.has_more()) return held;
  const auto read = static_cast<double>(outer_.rows_read());
  return held +
         static_cast<size_t>(std::clamp(children_[kOuter]->plan->plan_rows - read, read, 1e12));
}

void Join::begin_stretch() {
  race_.begin(Race::Step::kNone);
  const size_t left = outlook().rows;
  if (left == 0) return take_stretch(0, Stage::kBatch);
  if (recheck_.applies()) return take_stretch(left, Stage::kRecheck);
  if (only_loops_) {
    take_stretch(left, Stage::kNestedLoop);
    return loop_.begin(stretch_);
  }
  if (!can_pair_) return take_stretch(left, Stage::kUnmatchedOuter);

  if (is_racing_) {
    const size_t searched = read_inner_rows_for_race() ? race_.rows_to_search(outlook()) : 0;
    if (searched > 0) {
      race_.begin(Race::Step::kSearch, searched);
      return begin_search(searched);
    }
    take_stretch(race_.rows_to_loop(outlook()), Stage::kNestedLoop);
    race_.begin(Race::Step::kLoop, stretch_.size());
    return loop_.begin(stretch_);
  }
  if (begin_head_start()) return;
  if (parts_.state() == InnerRows::kToCome) {
    parts_.complete_first_part();
    enlarge_batch();
  }
  begin_search(outlook().rows);
}

void Join::take_stretch(size_t rows, Stage stage) {
  stretch_ = Range::of(stretch_.end, stretch_.end + rows);
  next_row_ = stretch_.begin;
  stage_ = stage;
}

Race::Outlook Join::outlook() const {
  const size_t rows = outer_.rows().size() - stretch_.end;
  const bool are_sure = plan_.demand == Demand::kEveryRow ||
                        std::cmp_less_equal(outer_.rows_read(), plan_.least_outer_rows);
  return {rows, are_sure ? rows : 1, parts_.expected_rows()};
}

bool Join::begin_head_start() {
  const bool has_blocks = outer_.rows().has_blocks();
  const bool wants_all = plan_.demand == Demand::kEveryRow;
  if (plan_.is_ranked() || (wants_all && (!plan_.tests_existence() || has_blocks)) ||
      (plan_.demand == Demand::kCursor && parts_.expected_rows() < kFewToWaitFor)) {
    return false;
  }
  // PostgreSQL would have a hash join, which also reads one side first.
  if (has_blocks) parts_.complete_first_part();
  const size_t to_follow = (wants_all ? outer_rows_to_come() : outlook().sure_rows) - 1;
  if (!head_start_.goes_on(to_follow)) return false;
  take_stretch(1, Stage::kHeadStart);
  head_start_.begin(stretch_.begin, to_follow);
  return true;
}

void Join::end_head_start() {
  if (!head_start_.has_given_up()) return end_pass();
  stretch_.end = stretch_.begin;
  stage_ = Stage::kStretch;
}

// As far as the race allows. Returns whether the first part is complete.
bool Join::read_inner_rows_for_race() {
  if (parts_.state() != InnerRows::kToCome) return true;
  if (inner_.rows_read() == 0 &&
      !race_.affords_inner_side(children_[kInner]->plan->total_cost, outlook())) {
    return false;
  }
  while (parts_.state() == InnerRows::kToCome && race_.affords_more_of_it(outlook())) {
    // The first row may take a sort.
    const bool is_first = inner_.rows_read() == 0;
    race_.begin(Race::Step::kReading, is_first ? 0 : kRowsAtOnce);
    parts_.read_more(is_first ? 1 : kRowsAtOnce);
    race_.begin(Race::Step::kNone);
  }
  if (parts_.state() == InnerRows::kToCome) return false;
  enlarge_batch();
  return true;
}

// Now that it is known how much room the inner rows leave. The engine prepares those while this
// reads on, and the outer rows so far tell it what is to come.
void Join::enlarge_batch() {
  if (batch_rows() < kMaxEntries || !outer_.has_more()) return;
  for (Matcher& matcher : matchers_.all()) {
    if (inner_.rows().size() >= kManyRows) matcher.announce(quota(), outer_rows_to_come());
  }
  memory_.fill_outer(kMaxEntries, true, parts_.state());
  matched_outer_.widen(outer_.rows().size());
}

void Join::begin_search(size_t rows) {
  take_stretch(rows, Stage::kUnmatchedOuter);
  can_pair_ = inner_.rows_read() > 0;
  if (!can_pair_) return;
  return_to_first_part();
  begin_pass();

  const bool compares_further_keys =
      list_length(plan_.sort_keys) > 1 && (plan_.with_ties || !plan_.is_presorted);
  // An operator above picks the best again, and from a tiny join in less time.
  const bool is_picked_again = !plan_.is_subquery() && matchers_.loops_over_all();
  const bool ranks =
      plan_.is_ranked() && !is_picked_again &&
      (compares_further_keys || !matchers_.keeps_order() || parts_.state() == InnerRows::kInParts);
  const bool reorders = plan_.keeps_outer_order && rows > 1 && plan_.type != JOIN_ANTI;
  if (!ranks && !reorders) return;
  if (!ranks && plan_.scope == Scope::kScalar) return gather_only_matches();
  const double pairs_each = quota().is_limited() ? quota().pairs : kUsualPairsPerRow;
  ranker_.begin(range_, memory_.bytes_for_ranking(static_cast<double>(rows) * pairs_each));
}

// With one match for a row at most, their order needs no sort.
void Join::gather_only_matches() {
  only_matches_.clear();
  search::Pair* const matches = only_matches_.extend(stretch_.size());
  std::fill_n(matches, stretch_.size(), search::kNoPair);
  // A few at a time, so that the misses of their places overlap.
  std::array<search::Pair, 64> batch;
  size_t count = 0;
  const auto place_batch = [&] {
    for (const search::Pair& pair : std::span(batch).first(std::exchange(count, 0)))
      matches[pair.query - stretch_.begin] = pair;
  };
  while (const std::optional<Match> match = matchers_.next()) {
    if (match->rank > range_.skipped) batch[count++] = {match->outer, match->inner, match->score};
    if (count == batch.size()) place_batch();
  }
  place_batch();
  stage_ = Stage::kOnlyMatches;
}

Quota Join::quota() const {
  if (plan_.ordering != SearchOrder::kNone) {
    return {static_cast<uint32_t>(std::min<uint64>(range_.last, kMaxEntries)),
            plan_.with_ties || !plan_.is_presorted};
  }
  Quota quota;
  if (plan_.tests_existence() && !plan_.is_ranked()) quota.pairs = 1;
  return quota;
}

}  // namespace pgk::postgres::join
