#include "postgres/join/executor/matcher.h"

#include "postgres/support/settings.h"

namespace pgk::postgres::join {
namespace {

using search::Pair;

// The SQL function scores this many pairs in the time that a session takes to open.
constexpr size_t kFewPairs = 64;
// Rows whose candidates were all rejected get at least this many times more in the next round.
constexpr size_t kDeeper = 4;

constexpr RowKinds kSearchable = bit(RowKind::kSearchable);
constexpr RowKinds kLong = bit(RowKind::kLong);
constexpr RowKinds kNull = bit(RowKind::kNull);
constexpr RowKinds kTexts = kSearchable | kLong;
constexpr RowKinds kAny = kTexts | kNull;

using Rules = std::array<PairLoop::Rule, 2>;
constexpr Rules kWithANull{{{kNull, kAny}, {kTexts, kNull}}};
constexpr Rules kWithALongText{{{kLong, kTexts}, {kSearchable, kLong}}};
constexpr Rules kAllTexts{{{kTexts, kTexts}}};
constexpr Rules kAllRows{{{kAny, kAny}}};

}  // namespace

Matcher::Matcher(const JoinPlan& plan, const ScanTuple& tuple, const Input& outer,
                 const Input& inner, const Scoring& scoring, Searcher& searcher)
    : plan_(plan),
      tuple_(tuple),
      outer_(outer),
      inner_(inner),
      scoring_(scoring),
      searcher_(searcher),
      pair_filter_(tuple.compile_filter(plan.pair_filter)),
      score_filter_(tuple.compile_filter(plan.score_filter)),
      loop_(outer.rows(), inner.rows()) {}

void Matcher::forget_inner_rows() {
  searcher_.close();
  loop_.forget_inner_rows();
}

bool Matcher::keeps_order() const {
  return ((outer_.rows().kinds() | inner_.rows().kinds()) & kLong) == 0;
}

void Matcher::begin(Quota quota, const RowSet* settled, size_t queries_to_come) {
  const HeldRows& outer = outer_.rows();
  const HeldRows& inner = inner_.rows();
  quotas_.reset(quota, outer.size());
  for (uint32_t row = 0; settled != nullptr && row < outer.size(); ++row) {
    if (settled->has(row)) quotas_.close(row);
  }
  queries_to_come_ = queries_to_come;
  is_tiny_ = !plan_.is_ranked() && size_t{outer.size()} * inner.size() <= kFewPairs &&
             device_setting() != kGpu;
  // A bad option is an error only if there is something to score.
  const bool has_texts = (outer.kinds() & kTexts) != 0 && (inner.kinds() & kTexts) != 0;
  comparison_ = has_texts && !is_tiny_ ? scoring_.comparison() : std::nullopt;
  source_ = Source::kNullsFirst;
  next_rule_ = 0;
  loop_.begin({});
}

bool Matcher::begin_next_loop() {
  if (next_rule_ == Rules().size()) return false;
  if (source_ == Source::kLoop) {
    if (!is_tiny_ && !comparison_) return false;
    loop_.begin((is_tiny_ ? kAllTexts : kWithALongText)[next_rule_++]);
    return true;
  }
  if (!plan_.has_null_scores || Items<SortGroupClause>(plan_.sort_clauses)[0]->nulls_first !=
                                    (source_ == Source::kNullsFirst)) {
    return false;
  }
  loop_.begin((comparison_ ? kWithANull : kAllRows)[next_rule_++]);
  return true;
}

std::optional<Pair> Matcher::next_from_loop() {
  for (;;) {
    if (const auto pair = loop_.next([&](uint32_t row) { return quotas_.is_open(row); }))
      return pair;
    if (!begin_next_loop()) return std::nullopt;
  }
}

void Matcher::begin_search() {
  pairs_ = {};
  batch_ = {.queries = outer_.rows().side(), .k = 0};
  tried_ = 0;
  const std::optional<double> cutoff = comparison_ && (inner_.rows().kinds() & kSearchable) != 0
                                           ? scoring_.least_score(comparison_->measure().traits())
                                           : std::nullopt;
  batch_.cutoff = cutoff.value_or(0);
  if (!cutoff || !begin_round()) source_ = Source::kNullsLast;
}

// Those that are open, and were offered all that the last round asked for.
size_t Matcher::choose_rows() {
  const HeldRows& rows = outer_.rows();
  wanted_.reset(rows.size());
  size_t count = 0;
  for (uint32_t row = 0; row < rows.size(); ++row) {
    if (rows.kind(row) != RowKind::kSearchable || !quotas_.is_open(row)) continue;
    if (quotas_.quota().is_limited() && std::exchange(quotas_.offered(row), 0) < batch_.k) continue;
    wanted_.add(row);
    ++count;
  }
  return count;
}

bool Matcher::begin_round() {
  if (batch_.k == search::kEvery) return false;
  const size_t count = choose_rows();
  if (count == 0) return false;

  const Quota& quota = quotas_.quota();
  const bool is_first = batch_.k == 0;
  // The fewer rows are left, the deeper each may go for the price of the first round.
  size_t depth = std::max(kDeeper * batch_.k, outer_.rows().size() / count);
  // One to spare covers `a.id <> b.id`, and shows where the ties end.
  if (is_first) depth = size_t{quota.pairs} + (plan_.has_rejections || quota.with_ties ? 1 : 0);
  tried_ = batch_.first_found ? 0 : batch_.k;
  batch_.first_found = depth == 1 && !plan_.is_ranked();
  batch_.k = depth > inner_.rows().size() ? search::kEvery : depth;
  batch_.wanted = {wanted_.bits()};

  if (!searcher_.is_open()) searcher_.open(*comparison_, inner_.rows().side());
  searcher_.ask(batch_, queries_to_come_);
  return true;
}

std::optional<Pair> Matcher::next_from_search() {
  constexpr size_t kAhead = 8;
  for (;;) {
    while (pairs_.empty()) {
      pairs_ = searcher_.take();
      if (pairs_.empty() && !begin_round()) return std::nullopt;
    }
    if (pairs_.size() > kAhead) {
      outer_.rows().prefetch(pairs_[kAhead].query);
      inner_.rows().prefetch(pairs_[kAhead].target);
    }
    const Pair pair = pairs_.front();
    pairs_ = pairs_.subspan(1);
    if (!quotas_.quota().is_limited() || ++quotas_.offered(pair.query) > tried_) return pair;
  }
}

std::optional<Match> Matcher::try_pair(const Pair& pair) {
  const bool is_unscored = source_ == Source::kLoop;
  // The loop's pairs come in no order, so none may displace a better one.
  const bool is_counted = quotas_.quota().is_limited() && !(is_unscored && plan_.is_ranked());
  tuple_.next_row();
  if (is_counted && !quotas_.has_room(pair)) return std::nullopt;

  outer_.show(pair.query);
  inner_.show(pair.target);
  if (!tuple_.passes(pair_filter_)) return std::nullopt;
  if (is_unscored) {
    scoring_.compute();
    searcher_.count_scored_pair();
    if (!scoring_.reaches_cutoffs()) return std::nullopt;
  } else {
    scoring_.show(pair.score);
  }
  if (!tuple_.passes(score_filter_)) return std::nullopt;
  return Match{pair.query, pair.target, is_counted ? quotas_.take(pair) : 0};
}

std::optional<Match> Matcher::next() {
  while (source_ != Source::kNone) {
    if (const auto pair = source_ == Source::kSearch ? next_from_search() : next_from_loop()) {
      if (const std::optional<Match> match = try_pair(*pair)) return match;
      continue;
    }
    source_ = static_cast<Source>(static_cast<int>(source_) + 1);
    next_rule_ = 0;
    if (source_ == Source::kSearch) begin_search();
  }
  return std::nullopt;
}

}  // namespace pgk::postgres::join
