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
constexpr RowKinds kOdd = bit(RowKind::kOdd);
constexpr RowKinds kNull = bit(RowKind::kNull);
constexpr RowKinds kTexts = kSearchable | kOdd;
constexpr RowKinds kAny = kTexts | kNull;

using Rules = std::array<PairLoop::Rule, 2>;
constexpr Rules kWithANull{{{kNull, kAny}, {kTexts, kNull}}};
constexpr Rules kWithAnOddText{{{kOdd, kTexts}, {kSearchable, kOdd}}};
constexpr Rules kAllTexts{{{kTexts, kTexts}}};

}  // namespace

Matcher::Matcher(const JoinPlan& plan, const ScanTuple& tuple, const Input& outer,
                 const Input& inner, const Scoring& scoring, const TextReader& reader,
                 Searcher& searcher)
    : plan_(plan),
      tuple_(tuple),
      outer_(outer),
      inner_(inner),
      scoring_(scoring),
      reader_(reader),
      searcher_(searcher),
      pair_filter_(tuple.compile_filter(plan.pair_filter)),
      score_filter_(tuple.compile_filter(plan.score_filter)),
      loop_(outer.rows(), inner.rows()) {}

void Matcher::forget_inner_rows() {
  searcher_.close();
  loop_.forget_inner_rows();
}

void Matcher::begin(Quota quota, const RowSet* settled, size_t queries_to_come) {
  const HeldRows& outer = outer_.rows();
  const HeldRows& inner = inner_.rows();
  loops_over_all_ = !plan_.is_ranked() && size_t{outer.size()} * inner.size() <= kFewPairs &&
                    device_setting() != kGpu;
  cutoff_.reset();
  if (!loops_over_all_ && (outer.kinds() & inner.kinds() & kSearchable) != 0) {
    const search::Traits traits = reader_.comparison().measure().traits();
    cutoff_ = scoring_.least_score(traits);
    loops_over_all_ = cutoff_ && !scoring_.is_exact_from(*cutoff_);
    if (loops_over_all_) cutoff_.reset();
  }
  // Where two scores have one value, the inner rows' order does not break that tie.
  const bool may_merge =
      list_length(plan_.sort_keys) > 1 && cutoff_ && *cutoff_ < scoring_.function().merges_below;
  quota.with_ties |= may_merge;
  keeps_order_ = !may_merge && !loops_over_all_ && ((outer.kinds() | inner.kinds()) & kOdd) == 0;

  quotas_.reset(quota, outer.size());
  contenders_.reset(quota);
  for (uint32_t row = 0; settled != nullptr && row < outer.size(); ++row) {
    if (settled->has(row)) quotas_.close(row);
  }
  queries_to_come_ = queries_to_come;
  source_ = Source::kNullsFirst;
  next_rule_ = 0;
  loop_.begin({});
}

void Matcher::announce(Quota quota, size_t queries_to_come) {
  begin(quota, nullptr, queries_to_come);
  if (!cutoff_) return;
  searcher_.open(reader_.comparison(), inner_.rows().side());
  searcher_.announce({outer_.rows().side(), *cutoff_, k_for(first_depth())}, queries_to_come);
}

// One to spare covers `a.id <> b.id`, and shows where the ties end.
size_t Matcher::first_depth() const {
  const Quota& quota = quotas_.quota();
  return size_t{quota.pairs} + (plan_.has_rejections || quota.with_ties ? 1 : 0);
}

uint32_t Matcher::k_for(size_t depth) const {
  return depth > inner_.rows().size() ? search::kEvery : depth;
}

bool Matcher::begin_next_loop() {
  if (next_rule_ == Rules().size()) return false;
  if (source_ != Source::kLoop &&
      (!plan_.has_null_scores || plan_.has_nulls_first() != (source_ == Source::kNullsFirst)))
    return false;
  const Rules& rules = source_ != Source::kLoop ? kWithANull
                       : loops_over_all_        ? kAllTexts
                                                : kWithAnOddText;
  loop_.begin(rules[next_rule_++]);
  return true;
}

std::optional<Pair> Matcher::next_from_loop() {
  const auto is_open = [&](uint32_t row) { return is_unordered() || quotas_.is_open(row); };
  for (;;) {
    if (const std::optional<Pair> pair = loop_.next(is_open)) return pair;
    if (!begin_next_loop()) return std::nullopt;
  }
}

void Matcher::begin_search() {
  pairs_ = {};
  batch_ = {.queries = outer_.rows().side(), .cutoff = cutoff_.value_or(0), .k = 0};
  tried_ = 0;
  if (!cutoff_ || !begin_round()) source_ = Source::kNullsLast;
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

  // The fewer rows are left, the deeper each may go for the price of the first round.
  const size_t depth =
      batch_.k == 0 ? first_depth() : std::max(kDeeper * batch_.k, outer_.rows().size() / count);
  tried_ = batch_.first_found ? 0 : batch_.k;
  batch_.first_found = depth == 1 && !plan_.is_ranked();
  batch_.k = k_for(depth);
  batch_.queries.wanted = {wanted_.bits()};

  if (!searcher_.is_open()) searcher_.open(reader_.comparison(), inner_.rows().side());
  searcher_.ask(batch_, queries_to_come_);
  return true;
}

std::optional<Pair> Matcher::next_from_search() {
  constexpr size_t kAhead = 16;
  for (;;) {
    while (pairs_.empty()) {
      pairs_ = searcher_.take();
      if (pairs_.empty() && !begin_round()) return std::nullopt;
    }
    if (pairs_.size() > kAhead) {
      quotas_.prefetch(pairs_[kAhead].query);
      outer_.rows().prefetch(pairs_[kAhead].query);
      inner_.rows().prefetch(pairs_[kAhead].target);
    }
    const Pair pair = pairs_.front();
    pairs_ = pairs_.subspan(1);
    if (!quotas_.quota().is_limited() || ++quotas_.offered(pair.query) > tried_) return pair;
  }
}

double Matcher::computed_closeness() const {
  const NullableDatum value = tuple_.get(tuple_.first_score());
  if (value.isnull) return plan_.has_nulls_first() ? search::kSatisfied : search::kRejected;
  return scoring_.function().closeness_of(value.value);
}

std::optional<Match> Matcher::try_pair(const Pair& pair) {
  const bool is_unscored = source_ == Source::kLoop;
  const bool is_counted = quotas_.quota().is_limited() && !is_unordered();
  const double closeness =
      quotas_.quota().with_ties ? scoring_.function().closeness(pair.score) : 0;
  tuple_.next_row();
  if (is_counted && !quotas_.has_room(pair.query, closeness)) return std::nullopt;

  outer_.show(pair.query);
  inner_.show(pair.target);
  if (!tuple_.passes(pair_filter_)) return std::nullopt;
  if (is_unscored) {
    scoring_.compute();
    searcher_.count_scored_pair();
    if (!scoring_.reaches_cutoffs() &&
        !(plan_.has_null_scores && tuple_.get(tuple_.first_score()).isnull))
      return std::nullopt;
  } else {
    scoring_.show(pair.score);
  }
  if (!tuple_.passes(score_filter_)) return std::nullopt;
  if (is_unordered() && !contenders_.admit(pair.query, computed_closeness())) return std::nullopt;
  return Match{pair.query, pair.target, is_counted ? quotas_.take(pair.query, closeness) : 0};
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
