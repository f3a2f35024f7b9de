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

Matcher::Matcher(const JoinPlan& plan, const ScanTuple& tuple, const Input& outer,
                 const Input& inner, const ScoreColumns& scores, const TextReader& reader,
                 PairTest& test, Searcher& searcher)
    : plan_(plan),
      tuple_(tuple),
      outer_(outer),
      inner_(inner),
      scores_(scores),
      reader_(reader),
      test_(test),
      searcher_(searcher),
      loop_(outer.rows(), inner.rows()) {}

void Matcher::forget_inner_rows() {
  searcher_.close();
  loop_.forget_inner_rows();
}

void Matcher::release() {
  quotas_.release();
  wanted_.release();
}

void Matcher::begin(Range rows, Quota quota, const RowSet* settled, size_t queries_to_come) {
  const HeldRows& outer = outer_.rows();
  const HeldRows& inner = inner_.rows();
  rows_ = rows;
  loops_over_all_ = !plan_.is_ranked() && size_t{rows.size()} * inner.size() <= kFewPairs &&
                    device_setting() != kGpu;
  cutoff_.reset();
  if (!loops_over_all_ && (outer.kinds() & inner.kinds() & kSearchable) != 0) {
    const search::Traits traits = reader_.comparison().measure().traits();
    cutoff_ = scores_.least_score(traits);
    loops_over_all_ = cutoff_ && !scores_.is_exact_from(*cutoff_);
    if (loops_over_all_) cutoff_.reset();
  }
  // Where two scores have one value, the inner rows' order does not break that tie.
  const bool may_merge =
      list_length(plan_.sort_keys) > 1 && cutoff_ && *cutoff_ < scores_.function().merges_below;
  wants_ties_ = quota.with_ties;
  quota.with_ties |= may_merge;
  keeps_order_ = !may_merge && !loops_over_all_ &&
                 ((outer.kinds() | inner.kinds()) & (kOdd | kUnblocked)) == 0;

  quotas_.reset(quota, rows.end);
  contenders_.reset(quota);
  for (uint32_t row = rows.begin; settled != nullptr && row < rows.end; ++row) {
    if (settled->has(row)) quotas_.close(row);
  }
  queries_to_come_ = queries_to_come;
  source_ = Source::kNullsFirst;
  next_rule_ = 0;
  has_given_up_ = false;
  loop_.begin({}, {});
}

void Matcher::announce(Quota quota, size_t queries_to_come) {
  begin({0, outer_.rows().size()}, quota, nullptr, queries_to_come);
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

// Of the pairs that this source lists in a loop.
std::span<const Rule> Matcher::rules() const {
  if (source_ == Source::kLoop && loops_over_all_) return kAllTexts;
  if (source_ == Source::kLoop) return kWithAnOddText;
  if (source_ == Source::kUnfinished) return std::span(kAllSearchable).first(has_given_up_ ? 1 : 0);
  if (plan_.has_null_scores && plan_.has_nulls_first() == (source_ == Source::kNullsFirst))
    return kWithANull;
  return {};
}

std::optional<Pair> Matcher::next_from_loop() {
  const auto is_open = [&](uint32_t row) {
    return (is_unordered() || quotas_.is_open(row)) &&
           (source_ != Source::kUnfinished || wanted_.has(row));
  };
  for (;;) {
    if (const std::optional<Pair> pair = loop_.next(is_open)) return pair;
    if (next_rule_ == rules().size()) return std::nullopt;
    loop_.begin(rules()[next_rule_++], rows_);
  }
}

void Matcher::begin_search() {
  pairs_ = {};
  batch_ = {.queries = outer_.rows().side(rows_.end), .cutoff = cutoff_.value_or(0), .k = 0};
  tried_ = 0;
  if (!cutoff_ || !begin_round()) source_ = Source::kNullsLast;
}

// Those that are open, and were offered all that the last round asked for.
size_t Matcher::choose_rows() {
  const HeldRows& rows = outer_.rows();
  wanted_.reset(rows_.end);
  size_t count = 0;
  for (uint32_t row = rows_.begin; row < rows_.end; ++row) {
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
  has_given_up_ = count > 0 && plan_.tests_existence() && !plan_.is_ranked() &&
                  batch_.k >= std::max(inner_.rows().size() / kHopelessPart, kLeastHopeless);
  if (count == 0 || has_given_up_) return false;

  // The fewer rows are left, the deeper each may go for the price of the first round.
  const size_t depth =
      batch_.k == 0 ? first_depth() : std::max(kDeeper * batch_.k, rows_.size() / count);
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
      CHECK_FOR_INTERRUPTS();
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
  return scores_.function().closeness_of(value.value);
}

// Pairs of one score come in the order of the further keys. Unless those are not enough, a row
// needs more pairs only if a lower score may have the same value.
bool Matcher::may_tie(double score) const {
  return wants_ties_ || (quotas_.quota().with_ties && cutoff_ && score > *cutoff_ &&
                         score <= scores_.function().merges_below);
}

std::optional<Match> Matcher::try_pair(const Pair& pair) {
  const bool is_unscored = source_ == Source::kLoop || source_ == Source::kUnfinished;
  const bool is_counted = quotas_.quota().is_limited() && !is_unordered();
  const double closeness = quotas_.quota().with_ties ? scores_.function().closeness(pair.score) : 0;
  if (is_counted && !quotas_.has_room(pair.query, closeness)) return std::nullopt;
  if (!(is_unscored ? test_.passes_unscored(pair.query, pair.target) : test_.passes(pair)))
    return std::nullopt;
  if (is_unordered() && !contenders_.admit(pair.query, computed_closeness())) return std::nullopt;
  return Match{pair.query, pair.target,
               is_counted ? quotas_.take(pair.query, closeness, may_tie(pair.score)) : 0};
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
