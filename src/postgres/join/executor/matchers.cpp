#include "postgres/join/executor/matchers.h"

#include "postgres/support/versions.h"

namespace pgk::postgres::join {

Matchers::Matchers(const JoinPlan& plan, const ScanTuple& tuple, const Input& outer,
                   const Input& inner, const ScoreColumns& scores, std::span<TextReader> readers,
                   PairTest& test, JoinMemory& memory)
    : plan_(plan),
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
  all_[0].begin(rows, quota, settled, queries_to_come);
}

std::optional<Match> Matchers::next_of_any() {
  for (;;) {
    if (const std::optional<Match> match = all_[current_].next()) return match;
    if (current_ + 1 == all_.size()) return std::nullopt;
    all_[++current_].begin(rows_, quota_, settled_, queries_to_come_);
  }
}

void Matchers::sort_all() {
  sort_ = tuplesort_begin_datum(INT8OID, Int8LessOperator, InvalidOid, false,
                                static_cast<int>(memory_.bytes_for_ranking(rows_.size()) / kKiB),
                                nullptr, {});
  while (const std::optional<Match> match = next_of_any())
    tuplesort_putdatum(sort_, Int64GetDatum(int64{match->outer} << 32 | match->inner), false);
  tuplesort_performsort(sort_);
  last_ = -1;
}

// Those that more than one has found meet in a sort.
std::optional<Match> Matchers::next_of_branches() {
  if (quota_.is_limited()) return next_of_any();
  if (sort_ == nullptr) sort_all();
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
