#include "postgres/join/executor/matchers.h"

#include "postgres/support/versions.h"

namespace pgk::postgres::join {

Matchers::Matchers(const JoinPlan& plan, const ScanTuple& tuple, const Input& outer,
                   const Input& inner, const ScoreColumns& scores, std::span<TextReader> readers,
                   PairTest& test, JoinMemory& memory)
    : plan_(plan),
      outer_(outer.rows()),
      inner_(inner.rows()),
      all_pairs_(outer_, inner_),
      test_(test),
      memory_(memory),
      all_(create_each<Matcher>(readers.size(), [&](size_t i) {
        return Matcher(plan, tuple, outer.entries(i), inner.entries(i), scores, readers[i], test);
      })) {}

SearchTotals Matchers::totals() const {
  SearchTotals sum{.pairs_scored = test_.pairs_scored()};
  for (Matcher& matcher : all_) sum = sum + matcher.searcher().totals();
  return sum;
}

void Matchers::begin(Range rows, Quota quota, const RowSet* settled, size_t queries_to_come) {
  end();
  rows_ = rows;
  quota_ = quota;
  settled_ = settled;
  queries_to_come_ = queries_to_come;
  current_ = 0;
  tries_all_pairs_ = false;
  all_[0].begin(rows, quota, settled, queries_to_come);
}

std::optional<Match> Matchers::next_of_any() {
  for (;;) {
    if (const std::optional<Match> match = all_[current_].next()) return match;
    if (current_ + 1 == all_.size()) return std::nullopt;
    all_[++current_].begin(rows_, quota_, settled_, queries_to_come_);
  }
}

// Past a share of all pairs, finding and sorting more would take longer than testing each pair.
void Matchers::sort_all() {
  constexpr size_t kCrowdedPart = 8;
  constexpr size_t kFewToSort = 10000;
  size_t room = outer_.has_blocks()
                    ? SIZE_MAX
                    : size_t{rows_.size()} * inner_.size() / kCrowdedPart + kFewToSort;
  sort_ = tuplesort_begin_datum(INT8OID, Int8LessOperator, InvalidOid, false,
                                static_cast<int>(memory_.bytes_for_ranking(rows_.size()) / kKiB),
                                nullptr, {});
  while (const std::optional<Match> match = next_of_any()) {
    if (--room == 0) {
      all_[current_].searcher().interrupt();
      tries_all_pairs_ = true;
      all_pairs_.forget_inner_rows();
      all_pairs_.begin({kPairable, kPairable, true}, rows_);
      return end();
    }
    tuplesort_putdatum(sort_, Int64GetDatum(int64{match->outer} << 32 | match->inner), false);
  }
  tuplesort_performsort(sort_);
  last_ = -1;
}

std::optional<Match> Matchers::next_of_all_pairs() {
  while (const std::optional<search::Pair> pair =
             all_pairs_.next([](uint32_t /*row*/) { return true; })) {
    if (test_.passes_unscored(pair->query, pair->target)) return Match{pair->query, pair->target};
  }
  all_pairs_.forget_inner_rows();
  return std::nullopt;
}

// Those that more than one has found meet in a sort.
std::optional<Match> Matchers::next_of_branches() {
  if (quota_.is_limited()) return next_of_any();
  if (sort_ == nullptr && !tries_all_pairs_) sort_all();
  if (tries_all_pairs_) return next_of_all_pairs();
  while (const std::optional<Datum> sorted = next_sorted(sort_)) {
    const int64 pair = DatumGetInt64(*sorted);
    if (std::exchange(last_, pair) == pair) continue;
    const Match match{static_cast<uint32_t>(pair >> 32), static_cast<uint32_t>(pair)};
    test_.show(match.outer, match.inner);
    return match;
  }
  end();
  return std::nullopt;
}

void Matchers::end() {
  if (sort_ != nullptr) tuplesort_end(std::exchange(sort_, nullptr));
}

}  // namespace pgk::postgres::join
