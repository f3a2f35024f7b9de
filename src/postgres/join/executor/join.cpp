#include "postgres/join/executor/join.h"

#include "postgres/join/executor/memory_shares.h"

namespace pgk::postgres::join {
namespace {

// One large batch is the fastest, but small ones give the first rows sooner.
constexpr size_t kFirstBatchRows = 256;
constexpr size_t kBatchGrowth = 8;
// Fewer are read or prepared too quickly to gain from doing both at once.
constexpr size_t kManyRows = 32768;

bool shows_score(const ScanTuple& tuple) {
  const auto is_score = [&](Node* node) {
    const auto* const column = PGK_AS(Var, node);
    return column != nullptr && column->varattno > tuple.first_score();
  };
  const Plan* const plan = tuple.node()->plan;
  return contains(plan->targetlist, is_score) || contains(plan->qual, is_score);
}

}  // namespace

Join::Join(CustomScanState& node)
    : plan_(JoinPlan::load(*reinterpret_cast<CustomScan*>(node.ss.ps.plan))),
      tuple_(node, plan_),
      children_{Items<PlanState>(node.custom_ps)[kOuter], Items<PlanState>(node.custom_ps)[kInner]},
      scoring_(plan_, tuple_),
      reader_(scoring_),
      outer_(plan_, kOuter, children_[kOuter], tuple_, reader_),
      inner_(plan_, kInner, children_[kInner], tuple_, reader_),
      matcher_(plan_, tuple_, outer_, inner_, scoring_, reader_, searcher_),
      ranker_(plan_, tuple_),
      recheck_(tuple_),
      gate_(tuple_.compile_filter(plan_.gate)),
      limit_(tuple_.compile(plan_.limit)),
      offset_(tuple_.compile(plan_.offset)),
      outputs_(tuple_.compile_each(plan_.outputs)),
      output_filter_(tuple_.compile_filter(plan_.output_filter)),
      shows_unmatched_score_(!plan_.is_ranked() && IS_OUTER_JOIN(plan_.type) &&
                             shows_score(tuple_)) {}

bool Join::next() {
  for (;;) {
    switch (stage_) {
      case Stage::kStart:
        start();
        break;
      case Stage::kBatch:
        begin_batch();
        break;
      case Stage::kPairs:
        if (next_pair()) return true;
        end_pass();
        break;
      case Stage::kRanked:
        if (next_ranked()) return true;
        ranker_.end();
        enter(Stage::kUnmatchedOuter);
        break;
      case Stage::kRecheck:
        if (next_rechecked()) return true;
        enter(Stage::kUnmatchedOuter);
        break;
      case Stage::kUnmatchedOuter:
        if (next_unmatched_outer()) return true;
        enter(Stage::kBatch);
        break;
      case Stage::kUnmatchedInner:
        if (next_unmatched_inner()) return true;
        finish();
        break;
      case Stage::kDone:
        return false;
    }
  }
}

void Join::enter(Stage stage) {
  stage_ = stage;
  next_row_ = 0;
}

// Like a nested loop, it evaluates nothing that an empty side makes needless.
void Join::start() {
  tuple_.prepare();
  searcher_.begin_call();
  if (!tuple_.passes(gate_)) return finish();
  const bool has_outer_rows = outer_.has_more();
  if (!has_outer_rows && !plan_.keeps_unmatched(kInner)) return finish();

  range_ = evaluate_range();
  can_pair_ = has_outer_rows && range_.last > range_.skipped && !recheck_.applies();
  if (!has_inner_rows_ && (can_pair_ || plan_.keeps_unmatched(kInner))) {
    read_inner_part();
    is_inner_whole_ = !inner_.has_more();
    has_inner_rows_ = can_pair_ && is_inner_whole_;
  }
  can_pair_ = can_pair_ && inner_.rows().size() > 0;
  matched_inner_.reset(0);
  batch_rows_ = plan_.may_stop_early && is_inner_whole_ ? kFirstBatchRows : kMaxEntries;
  if (can_pair_ || plan_.keeps_unmatched(kOuter) || recheck_.applies()) return enter(Stage::kBatch);
  end_batches();
}

RankRange Join::evaluate_range() const {
  const auto count = [&](ExprState* expression, const char* clause, int code) {
    const NullableDatum value =
        expression == nullptr ? NullableDatum{0, true} : tuple_.evaluate(expression);
    if (value.isnull) return std::optional<uint64>();
    if (DatumGetInt64(value.value) < 0)
      ereport(ERROR, errcode(code), errmsg("%s must not be negative", clause));
    return std::optional(DatumGetUInt64(value.value));
  };
  const uint64 offset =
      count(offset_, "OFFSET", ERRCODE_INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE).value_or(0);
  const std::optional<uint64> limit =
      count(limit_, "LIMIT", ERRCODE_INVALID_ROW_COUNT_IN_LIMIT_CLAUSE);
  return {offset, limit ? offset + *limit : UINT64_MAX};
}

void Join::read_inner_part() {
  matcher_.forget_inner_rows();
  inner_.read_part(inner_limits(), can_pair_);
}

void Join::return_to_first_part() {
  if (inner_.position() == 0) return;
  inner_.rewind();
  read_inner_part();
}

// The engine prepares many inner rows while this reads the outer ones. Those read so far tell it
// what is to come.
void Join::read_batch() {
  const PartLimits limits = outer_limits(is_inner_whole_ ? inner_.bytes() : SIZE_MAX, batch_rows_);
  if (!can_pair_ || searcher_.is_open() || inner_.position() > 0 ||
      inner_.rows().size() < kManyRows)
    return outer_.read_part(limits, can_pair_);

  PartLimits sample = limits;
  sample.rows = std::min(limits.rows, kManyRows);
  outer_.read_part(sample, true);
  if (outer_.is_full(limits) || !outer_.has_more()) return;
  matcher_.announce(quota(), outer_rows_to_come());
  outer_.read_on(limits, true);
}

void Join::begin_batch() {
  if (!outer_.has_more()) return end_batches();
  const bool is_first = outer_.rows().size() == 0;
  read_batch();
  batch_rows_ = std::min(batch_rows_ * kBatchGrowth, kMaxEntries);
  matched_outer_.reset(outer_.rows().size());
  if (recheck_.applies()) return enter(Stage::kRecheck);
  if (!can_pair_ || outer_.rows().size() == 0) return enter(Stage::kUnmatchedOuter);

  if (!is_inner_whole_ && is_first && (outer_.has_more() || plan_.keeps_unmatched(kInner)))
    inner_.start_spilling();
  return_to_first_part();
  begin_pass();
  const bool compares_further_keys =
      list_length(plan_.sort_keys) > 1 && (plan_.with_ties || !plan_.is_presorted);
  if (plan_.is_ranked() && (compares_further_keys || !is_inner_whole_ || !matcher_.keeps_order()))
    ranker_.begin(range_, ranker_bytes());
}

Quota Join::quota() const {
  if (plan_.is_ranked()) {
    return {static_cast<uint32_t>(std::min<uint64>(range_.last, kMaxEntries)),
            plan_.with_ties || !plan_.is_presorted};
  }
  Quota quota;
  if (plan_.tests_existence()) quota.pairs = 1;
  return quota;
}

// A guess, once it is known that there are more.
size_t Join::outer_rows_to_come() const {
  const auto read = static_cast<double>(outer_.position() + outer_.rows().size());
  return static_cast<size_t>(std::clamp(children_[kOuter]->plan->plan_rows - read, read, 1e12));
}

void Join::begin_pass() {
  ++passes_;
  peak_bytes_ = std::max(peak_bytes_, outer_.bytes() + inner_.bytes());
  if (plan_.keeps_unmatched(kInner)) matched_inner_.widen(inner_.position() + inner_.rows().size());
  matcher_.begin(quota(), plan_.tests_existence() ? &matched_outer_ : nullptr,
                 is_inner_whole_ && outer_.has_more() ? outer_rows_to_come() : 0);
  enter(Stage::kPairs);
}

void Join::end_pass() {
  if (inner_.has_more()) {
    read_inner_part();
    return begin_pass();
  }
  if (!ranker_.is_in_use()) return enter(Stage::kUnmatchedOuter);
  ranker_.sort();
  enter(Stage::kRanked);
}

void Join::end_batches() {
  if (!plan_.keeps_unmatched(kInner)) return finish();
  return_to_first_part();
  enter(Stage::kUnmatchedInner);
}

void Join::finish() {
  // Without parameters, nothing can make it search again.
  if (bms_is_empty(tuple_.node()->plan->allParam)) searcher_.close();
  searcher_.finish_call();
  enter(Stage::kDone);
}

void Join::compute_outputs() const {
  int column = tuple_.first_output();
  for (ExprState* const output : Items<ExprState>(outputs_))
    tuple_.set(column++, tuple_.evaluate(output));
}

// Whether the pair in the scan tuple gives a row.
bool Join::accept(uint32_t outer_row) {
  if (plan_.tests_existence() && matched_outer_.has(outer_row)) return false;
  if (!tuple_.passes(output_filter_)) return false;
  matched_outer_.add(outer_row);
  return plan_.type != JOIN_ANTI;
}

bool Join::next_pair() {
  while (const std::optional<Match> match = matcher_.next()) {
    const size_t position = inner_.position() + match->inner;
    if (ranker_.is_in_use()) {
      ranker_.add(match->outer, position);
    } else if (!plan_.is_ranked() || match->rank > range_.skipped) {
      if (plan_.keeps_unmatched(kInner)) matched_inner_.add(position);
      compute_outputs();
      if (accept(match->outer)) return true;
    }
  }
  return false;
}

bool Join::next_ranked() {
  while (const std::optional<uint32_t> row = ranker_.next()) {
    outer_.show(*row);
    compute_outputs();
    if (accept(*row)) return true;
  }
  return false;
}

bool Join::next_rechecked() {
  while (next_row_ < outer_.rows().size()) {
    tuple_.next_row();
    outer_.show(next_row_++);
    if (recheck_.show_row() && accept(next_row_ - 1)) return true;
  }
  return false;
}

void Join::show_unmatched(SideIndex side, size_t row) const {
  tuple_.next_row();
  (side == kOuter ? outer_ : inner_).show(row);
  tuple_.blank(side == kOuter ? kInner : kOuter);
  // The query may ask for the score, which coalesce() can give a value even now.
  if (shows_unmatched_score_) scoring_.compute();
}

bool Join::next_unmatched_outer() {
  while (plan_.keeps_unmatched(kOuter) && next_row_ < outer_.rows().size()) {
    const size_t row = next_row_++;
    if (matched_outer_.has(row)) continue;
    show_unmatched(kOuter, row);
    return true;
  }
  return false;
}

bool Join::next_unmatched_inner() {
  for (;; next_row_ = 0) {
    matched_inner_.widen(inner_.position() + inner_.rows().size());
    while (next_row_ < inner_.rows().size()) {
      const size_t row = next_row_++;
      if (matched_inner_.has(inner_.position() + row)) continue;
      show_unmatched(kInner, row);
      return true;
    }
    if (!inner_.has_more()) return false;
    read_inner_part();
  }
}

bool Join::can_keep_inner_rows(const Bitmapset* changed) const {
  if (!has_inner_rows_ || !plan_.is_repeatable || children_[kInner]->chgParam != nullptr)
    return false;
  const SidePlan& side = plan_.sides[kInner];
  const auto may_have_changed = [&](Node* node) {
    const auto* const parameter = PGK_AS(Param, node);
    return PGK_AS(SubPlan, node) != nullptr ||
           (parameter != nullptr && parameter->paramkind == PARAM_EXEC &&
            bms_is_member(parameter->paramid, changed));
  };
  const std::span options = Items<Node>(plan_.arguments_of(0)).subspan(2);
  const auto reads_changed = [&](void* expression) {
    return contains(expression, may_have_changed);
  };
  return !reads_changed(plan_.text(kInner)) && !reads_changed(side.filter) &&
         !reads_changed(side.keys) && std::ranges::none_of(options, reads_changed);
}

void Join::rescan(const Bitmapset* changed) {
  ranker_.end();
  searcher_.interrupt();
  searcher_.finish_call();
  outer_.rescan();
  if (!can_keep_inner_rows(changed)) {
    matcher_.forget_inner_rows();
    reader_.forget_options();
    inner_.rescan();
    has_inner_rows_ = false;
  }
  enter(Stage::kStart);
}

void Join::end() {
  ranker_.end();
  inner_.end();
  searcher_.close();
  searcher_.finish_call();
}

}  // namespace pgk::postgres::join
