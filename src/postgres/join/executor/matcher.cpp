#include "postgres/join/executor/matcher.h"

#include "postgres/support/settings.h"

namespace pgk::postgres::join {
namespace {

using search::Pair;

// The SQL function scores this many pairs in the time that a session takes to open.
constexpr size_t kFewPairs = 64;
// Rows whose candidates were all rejected get at least this many times more in the next round.
constexpr size_t kDeeper = 4;
// A row that has been offered this part of the inner rows in vain is quicker to finish by a loop.
constexpr size_t kHopelessPart = 16;
constexpr size_t kLeastHopeless = 32;
// The scores of more than so many best pairs are not worth their memory.
constexpr uint32_t kMostOverall = 1 << 17;

constexpr RowKinds kSearchable = bit(RowKind::kSearchable);
constexpr RowKinds kOdd = bit(RowKind::kOdd);
constexpr RowKinds kNull = bit(RowKind::kNull);
constexpr RowKinds kTexts = kSearchable | kOdd;
constexpr RowKinds kAny = kTexts | kNull;
constexpr RowKinds kUnblocked = bit(RowKind::kUnblocked);

using Rule = PairLoop::Rule;
constexpr Rule kUnblockedOuter{kUnblocked, kPairable, true};
constexpr Rule kUnblockedInner{kAny, kUnblocked, true};
constexpr std::array kWithANull{Rule{kNull, kAny}, Rule{kTexts, kNull}};
constexpr std::array kWithAnOddText{Rule{kOdd, kTexts}, Rule{kSearchable, kOdd}, kUnblockedOuter,
                                    kUnblockedInner};
constexpr std::array kAllTexts{Rule{kTexts, kTexts}, kUnblockedOuter, kUnblockedInner};
constexpr std::array kAllSearchable{Rule{kSearchable, kSearchable}};

}  // namespace

Matcher::Matcher(const JoinPlan& plan, const ScanTuple& tuple, const Entries& outer,
                 const Entries& inner, const ScoreColumns& scores, TextReader& reader,
                 PairTest& test)
    : plan_(plan),
      tuple_(tuple),
      outer_(outer),
      inner_(inner),
      scores_(scores),
      reader_(reader),
      test_(test),
      key_ranks_(plan.ordering == SearchOrder::kByBound
                     ? create<KeyRanks>(plan, tuple, outer, reader)
                     : nullptr),
      loop_(outer.keys, inner.keys) {}

void Matcher::begin_run() {
  searcher_.begin_call();
  overall_.reset({});
  knows_inner_range_ = false;
}

void Matcher::forget_inner_rows() {
  searcher_.close();
  loop_.forget_inner_rows();
  knows_inner_range_ = false;
}

void Matcher::release() {
  quotas_.release();
  wanted_.release();
  cutoffs_.release();
  if (key_ranks_ != nullptr) key_ranks_->release();
}

void Matcher::read_bound() {
  BoundReader& inputs = *reader_.bound();
  inputs.read(Step::kFixed);
  if (inputs.has(Step::kInner) && !std::exchange(knows_inner_range_, true)) {
    inputs.read_range(Step::kInner, inner_.keys.size(), [&](uint32_t row) {
      tuple_.next_row();
      inner_.show(row);
      return (bit(inner_.keys.kind(row)) & (kSearchable | kNull)) != 0;
    });
  }
  inputs.restore_range(Step::kInner);
  inputs.bound().program().forget_inputs(Step::kOuter);
  takes_nulls_ = takes_nulls_ && inputs.bound().may_hold_if_null();
}

void Matcher::find_cutoffs() {
  const search::Traits traits = reader_.comparison().measure().traits();
  const std::optional<double> plain = scores_.least_score(traits);
  loops_over_all_ = plain && !scores_.is_exact_from(*plain);
  if (!plain || loops_over_all_) return;
  if (reader_.bound() == nullptr) return cutoffs_.set(plain);
  cutoffs_.find(*reader_.bound(), traits, *plain, outer_, rows_, tuple_);
  // A search could then only add to the time of testing every pair.
  loops_over_all_ = plan_.ordering == SearchOrder::kNone && cutoffs_.is_uniform() &&
                    !cutoffs_.levels().empty() && cutoffs_.levels()[0] <= traits.lowest_score;
  if (loops_over_all_) cutoffs_.set(std::nullopt);
}

void Matcher::begin(Range rows, Quota quota, const RowSet* settled, size_t queries_to_come) {
  const HeldRows& outer = outer_.keys;
  const HeldRows& inner = inner_.keys;
  rows_ = outer_.of(rows);
  loops_over_all_ = !plan_.is_subquery() && size_t{rows_.size()} * inner.size() <= kFewPairs &&
                    device_setting() != kGpu;
  takes_nulls_ = plan_.has_null_scores;
  if (reader_.bound() != nullptr) read_bound();
  cutoffs_.set(std::nullopt);
  if (!loops_over_all_ && (outer.kinds() & inner.kinds() & kSearchable) != 0) find_cutoffs();
  const bool is_by_score = plan_.ordering == SearchOrder::kByScore;
  // Where two scores have one value, the inner rows' order does not break that tie.
  const bool may_merge = is_by_score && list_length(plan_.sort_keys) > 1 &&
                         !cutoffs_.levels().empty() &&
                         cutoffs_.levels()[0] < scores_.function().merges_below;
  wants_ties_ = quota.with_ties;
  if (key_ranks_ != nullptr) key_ranks_->begin(quota, rows_.end);
  if (is_overall() && quota.pairs <= kMostOverall && !overall_.is_limited())
    overall_.reset({quota.pairs, plan_.has_overall_ties || !is_by_score});
  quota.with_ties = is_by_score && (quota.with_ties || may_merge);
  keeps_order_ = is_by_score && !may_merge && !loops_over_all_ &&
                 ((outer.kinds() | inner.kinds()) & (kOdd | kUnblocked)) == 0;

  quotas_.reset(quota, rows_.end);
  contenders_.reset(quota);
  for (uint32_t row = rows_.begin; settled != nullptr && quota.is_limited() && row < rows_.end;
       ++row) {
    if (settled->has(outer_.row_of(row))) quotas_.close(row);
  }
  queries_to_come_ = queries_to_come;
  source_ = Source::kNullsFirst;
  next_rule_ = 0;
  has_given_up_ = false;
  loop_.begin({}, {});
  if (key_ranks_ != nullptr) key_ranks_->begin_visits();
}

void Matcher::announce(Quota quota, size_t queries_to_come) {
  begin({0, outer_.input.rows().size()}, quota, nullptr, queries_to_come);
  const std::span<const double> levels = cutoffs_.levels();
  if (levels.empty()) return;
  searcher_.open(reader_.comparison(), inner_.keys.side());
  searcher_.announce({outer_.keys.side(), levels[levels.size() / 2], k_for(first_depth())},
                     queries_to_come);
}

// One to spare covers `a.id <> b.id`, and shows where the ties end.
size_t Matcher::full_depth() const {
  const Quota& quota = quotas_.quota();
  return size_t{quota.pairs} +
         (plan_.has_rejections || quota.with_ties || key_ranks_ != nullptr ? 1 : 0);
}

// Few rows have any of the best pairs overall, and their first pairs tell which.
size_t Matcher::first_depth() const {
  return full_depth() - (overall_.is_limited() ? quotas_.quota().pairs - 1 : 0);
}

uint32_t Matcher::k_for(size_t depth) const {
  return depth > inner_.keys.size() ? search::kEvery : depth;
}

// Of the pairs that this source lists in a loop.
std::span<const Rule> Matcher::rules() const {
  if (source_ == Source::kLoop && loops_over_all_) return kAllTexts;
  if (source_ == Source::kLoop) return kWithAnOddText;
  if (source_ == Source::kUnfinished) return std::span(kAllSearchable).first(has_given_up_ ? 1 : 0);
  if (takes_nulls_ && plan_.has_nulls_first() == (source_ == Source::kNullsFirst))
    return kWithANull;
  return {};
}

// For a loop's next pair.
bool Matcher::is_open(uint32_t row) {
  if (key_ranks_ != nullptr && source_ != Source::kLoop) {
    const double best = key_ranks_->best_from(row, search::kRejected);
    return key_ranks_->may_place(row, best) && may_be_best(best);
  }
  return (is_unordered() || quotas_.is_open(row)) &&
         (source_ != Source::kUnfinished || wanted_.has(row));
}

std::optional<Pair> Matcher::next_from_loop() {
  is_retried_ = false;
  for (;;) {
    if (const std::optional<Pair> pair = loop_.next([&](uint32_t row) { return is_open(row); }))
      return pair;
    if (next_rule_ == rules().size()) return std::nullopt;
    loop_.begin(rules()[next_rule_++], rows_);
  }
}

void Matcher::begin_search() {
  pairs_ = {};
  batch_ = {.queries = outer_.keys.side(rows_.end), .k = 0};
  level_ = 0;
  if (!begin_round()) source_ = Source::kNullsLast;
}

// Those that are open, and were offered all that the last round asked for.
size_t Matcher::choose_rows() {
  const HeldRows& rows = outer_.keys;
  wanted_.reset(rows_.end);
  size_t count = 0;
  for (uint32_t row = rows_.begin; row < rows_.end; ++row) {
    if (rows.kind(row) != RowKind::kSearchable || !quotas_.is_open(row) ||
        !cutoffs_.is_in_level(row, level_))
      continue;
    if (quotas_.quota().is_limited() && std::exchange(quotas_.offered(row), 0) < batch_.k) continue;
    wanted_.add(row);
    ++count;
  }
  return count;
}

bool Matcher::begin_round() {
  for (; level_ < cutoffs_.levels().size(); ++level_, batch_.k = 0) {
    if (begin_round_of_level()) return true;
  }
  return false;
}

std::optional<double> Matcher::cutoff_of_level() const {
  const double own = cutoffs_.levels()[level_];
  if (!is_overall() || key_ranks_ != nullptr) return own;
  return least_score(reader_.comparison().measure().traits(), [&](double score) {
    return score >= own && may_be_best(scores_.function().closeness(score));
  });
}

bool Matcher::begin_round_of_level() {
  const std::optional<double> cutoff = cutoff_of_level();
  if (batch_.k == search::kEvery || !cutoff) return false;
  const size_t count = choose_rows();
  has_given_up_ = count > 0 && plan_.tests_existence() && !plan_.is_ranked() &&
                  cutoffs_.is_uniform() &&
                  batch_.k >= std::max(inner_.keys.size() / kHopelessPart, kLeastHopeless);
  if (count == 0 || has_given_up_) return false;

  // The fewer rows are left, the deeper each may go for the price of the first round.
  const size_t depth = batch_.k == 0 ? first_depth()
                       : batch_.k < full_depth()
                           ? std::min(full_depth(), kDeeper * kDeeper * kDeeper * batch_.k)
                           : std::max(kDeeper * batch_.k, rows_.size() / count);
  batch_.cutoff = *cutoff;
  if (key_ranks_ != nullptr) key_ranks_->begin_visits();
  tried_ = batch_.first_found ? 0 : batch_.k;
  batch_.first_found = depth == 1 && !plan_.is_ranked();
  batch_.k = k_for(depth);
  batch_.queries.wanted = {wanted_.bits()};

  if (!searcher_.is_open()) searcher_.open(reader_.comparison(), inner_.keys.side());
  searcher_.ask(batch_, queries_to_come_);
  return true;
}

std::optional<Pair> Matcher::next_from_search() {
  constexpr size_t kAhead = 16;
  for (;;) {
    while (pairs_.empty()) {
      CHECK_FOR_INTERRUPTS();
      pairs_ = searcher_.take();
      if (pairs_.empty() && !begin_round()) return std::nullopt;
    }
    if (pairs_.size() > kAhead) {
      quotas_.prefetch(pairs_[kAhead].query);
      outer_.input.rows().prefetch(outer_.row_of(pairs_[kAhead].query));
      inner_.input.rows().prefetch(inner_.row_of(pairs_[kAhead].target));
    }
    const Pair pair = pairs_.front();
    pairs_ = pairs_.subspan(1);
    if (!cutoffs_.is_reached(pair)) continue;
    is_retried_ = quotas_.quota().is_limited() && ++quotas_.offered(pair.query) <= tried_;
    // A row's bar comes from all of its pairs so far, which are not kept.
    if (!is_retried_ || key_ranks_ != nullptr) return pair;
  }
}

double Matcher::computed_closeness() const {
  const NullableDatum value = tuple_.get(tuple_.first_score());
  if (value.isnull) return plan_.has_nulls_first() ? search::kSatisfied : search::kRejected;
  return scores_.function().closeness_of(value.value);
}

// Pairs of one score come in the order of the further keys. Unless those are not enough, a row
// needs more pairs only if a lower score may have the same value.
bool Matcher::may_tie(double score) const {
  return wants_ties_ || (quotas_.quota().with_ties && !cutoffs_.levels().empty() &&
                         score > cutoffs_.levels()[0] && score <= scores_.function().merges_below);
}

bool Matcher::admit_overall(double closeness) {
  return !overall_.is_limited() || overall_.admit(0, closeness);
}

bool Matcher::passes(const Pair& pair) {
  const Pair rows{outer_.row_of(pair.query), inner_.row_of(pair.target), pair.score};
  const bool is_unscored = source_ == Source::kLoop || source_ == Source::kUnfinished;
  return is_unscored ? test_.passes_unscored(rows.query, rows.target) : test_.passes(rows);
}

std::optional<Match> Matcher::try_pair(const Pair& pair) {
  const bool is_counted = quotas_.quota().is_limited() && !is_unordered();
  const double closeness = quotas_.quota().with_ties ? scores_.function().closeness(pair.score) : 0;
  if (is_counted && !quotas_.has_room(pair.query, closeness)) return std::nullopt;
  if (is_counted && is_overall() &&
      !may_be_best(pair.score == search::kRejected ? plan_.key_order().closeness_of_null()
                                                   : scores_.function().closeness(pair.score))) {
    quotas_.close(pair.query);
    return std::nullopt;
  }
  if (!passes(pair)) return std::nullopt;
  if (plan_.ordering == SearchOrder::kByScore &&
      ((is_unordered() && !contenders_.admit(pair.query, computed_closeness())) ||
       (is_overall() && !admit_overall(computed_closeness())))) {
    return std::nullopt;
  }
  return Match{outer_.row_of(pair.query), inner_.row_of(pair.target),
               is_counted ? quotas_.take(pair.query, closeness, may_tie(pair.score)) : 0,
               pair.score};
}

std::optional<Match> Matcher::try_bounded_pair(const Pair& pair) {
  const uint32_t row = pair.query;
  const bool is_searched = source_ == Source::kSearch;
  const auto goes_on_with = [&](double best) {
    if (!key_ranks_->may_place(row, best) || !may_be_best(best)) quotas_.close(row);
    return quotas_.is_open(row);
  };
  if (is_searched &&
      !(quotas_.is_open(row) && goes_on_with(key_ranks_->best_from(row, pair.score))))
    return std::nullopt;
  if (!passes(pair)) return std::nullopt;
  const double closeness = key_ranks_->closeness();
  const bool is_wanted =
      key_ranks_->admit(row, closeness) && !is_retried_ && admit_overall(closeness);
  if (is_searched) goes_on_with(key_ranks_->best_after(pair));
  return is_wanted ? std::optional(Match{row, pair.target}) : std::nullopt;
}

std::optional<Match> Matcher::next() {
  while (source_ != Source::kNone) {
    if (const auto pair = source_ == Source::kSearch ? next_from_search() : next_from_loop()) {
      if (const auto match = key_ranks_ != nullptr ? try_bounded_pair(*pair) : try_pair(*pair))
        return match;
      continue;
    }
    source_ = static_cast<Source>(static_cast<int>(source_) + 1);
    next_rule_ = 0;
    if (source_ == Source::kSearch) begin_search();
  }
  return std::nullopt;
}

}  // namespace pgk::postgres::join
