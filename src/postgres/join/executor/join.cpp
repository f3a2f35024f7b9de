#include "postgres/join/executor/join.h"

namespace pgk::postgres::join {
namespace {

bool reads_score(const ScanTuple& tuple, List* expressions) {
  return contains(expressions, [&](Node* node) {
    const auto* const column = PGK_AS(Var, node);
    return column != nullptr && column->varattno > tuple.first_score() &&
           column->varattno <= tuple.first_output();
  });
}

}  // namespace

Join::Join(CustomScanState& node)
    : plan_(JoinPlan::load(*reinterpret_cast<CustomScan*>(node.ss.ps.plan))),
      tuple_(node, plan_),
      children_{Items<PlanState>(node.custom_ps)[kOuter], Items<PlanState>(node.custom_ps)[kInner]},
      scores_(plan_, tuple_),
      readers_(create_each<TextReader>(plan_.searches.size(),
                                       [&](size_t i) {
                                         return TextReader(plan_.searches[i], tuple_,
                                                           scores_.longest_bytes());
                                       })),
      outer_(plan_, kOuter, children_[kOuter], tuple_, readers_),
      inner_(plan_, kInner, children_[kInner], tuple_, readers_),
      memory_(outer_, inner_),
      order_(plan_, tuple_),
      parts_(inner_, memory_, *children_[kInner]->plan, order_),
      team_(plan_, outer_, inner_, parts_, memory_, order_),
      test_(plan_, tuple_, outer_, inner_, scores_),
      matchers_(plan_, tuple_, outer_, inner_, scores_, readers_, test_, memory_),
      head_start_(outer_, parts_, test_, plan_.tests_existence()),
      loop_(node, plan_, tuple_, outer_.rows()),
      race_(loop_.exists() && plan_.loop_scans_everything ? loop_.cost_for_each_row() : 0,
            plan_.may_search_slowly()),
      ranker_(plan_, tuple_),
      recheck_(tuple_),
      gate_(tuple_.compile_filter(plan_.gate)),
      limit_(tuple_.compile(plan_.limit)),
      offset_(tuple_.compile(plan_.offset)),
      outputs_(tuple_.compile_each(plan_.outputs)),
      output_filter_(tuple_.compile_filter(plan_.output_filter)),
      shows_score_(reads_score(tuple_, node.ss.ps.plan->targetlist)),
      filters_by_score_(reads_score(tuple_, node.ss.ps.plan->qual)) {}

SearchTotals Join::totals() const {
  return matchers_.totals() + SearchTotals{.passes = passes_, .peak_bytes = peak_bytes_} +
         team_.totals_of_workers();
}

bool Join::next() {
  race_.resume();
  const bool has_row = advance();
  race_.pause();
  return has_row;
}

bool Join::advance() {
  for (;;) {
    switch (stage_) {
      case Stage::kStart:
        start();
        break;
      case Stage::kBatch:
        begin_batch();
        break;
      case Stage::kStretch:
        begin_stretch();
        break;
      case Stage::kNestedLoop:
        if (next_from_nested_loop()) return true;
        stage_ = Stage::kStretch;
        break;
      case Stage::kHeadStart:
        if (next_of_head_start()) return true;
        end_head_start();
        break;
      case Stage::kPairs:
        if (next_pair()) return true;
        end_pass();
        break;
      case Stage::kRanked:
        if (next_ranked()) return true;
        ranker_.end();
        stage_ = Stage::kUnmatchedOuter;
        break;
      case Stage::kOnlyMatches:
        if (next_only_match()) return true;
        stage_ = Stage::kStretch;
        break;
      case Stage::kRecheck:
        if (next_rechecked()) return true;
        next_row_ = stretch_.begin;
        stage_ = Stage::kUnmatchedOuter;
        break;
      case Stage::kUnmatchedOuter:
        if (next_unmatched_outer(stretch_.end)) return true;
        stage_ = Stage::kStretch;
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

// Like a nested loop, it evaluates nothing that an empty side makes needless.
void Join::start() {
  tuple_.prepare();
  std::ranges::for_each(matchers_.all(), &Matcher::begin_run);
  head_start_.begin_run();
  if (team_.sits_out() || !tuple_.passes(gate_)) return finish();
  const bool has_outer_rows = outer_.has_more();
  if (!has_outer_rows && !plan_.keeps_unmatched(kInner)) return finish();

  range_ = evaluate_range();
  const bool is_rechecking = tuple_.node()->state->es_epq_active != nullptr;
  is_racing_ = plan_.is_raced && !is_rechecking;
  // Unlike a LATERAL subquery, one in the select list runs again for the updated row.
  only_loops_ = is_rechecking && plan_.scope == Scope::kScalar;
  can_pair_ = has_outer_rows && range_.last > range_.skipped && !recheck_.applies() && !only_loops_;
  if (!has_outer_rows) parts_.do_without_keys();
  matched_inner_.reset(0);
  stage_ = Stage::kBatch;
  if (can_pair_ && team_.exists()) return begin_with_team();
  can_pair_ = can_pair_ && (is_racing_ || !parts_.is_empty());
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
  return {plan_.is_subquery() ? offset : 0, limit ? offset + *limit : UINT64_MAX};
}

void Join::begin_pass() {
  ++passes_;
  peak_bytes_ = std::max(peak_bytes_, outer_.bytes() + inner_.own_bytes());
  matchers_.begin(stretch_, quota(), plan_.tests_existence() ? &matched_outer_ : nullptr,
                  parts_.state() == InnerRows::kWhole ? outer_rows_to_come() : 0);
  stage_ = Stage::kPairs;
}

void Join::end_pass() {
  if (parts_.has_next_part()) {
    read_next_part(plan_.keeps_unmatched(kInner) || stretch_.end < outer_.rows().size() ||
                   outer_.has_more());
    return begin_pass();
  }
  if (ranker_.is_in_use()) ranker_.sort();
  stage_ = ranker_.is_in_use() ? Stage::kRanked : Stage::kUnmatchedOuter;
}

void Join::read_next_part(bool will_return) {
  forget_inner_rows();
  parts_.read_next_part(will_return);
}

void Join::return_to_first_part() {
  if (inner_.position() == 0) return;
  forget_inner_rows();
  parts_.return_to_first_part();
}

void Join::end_batches() {
  if (!plan_.keeps_unmatched(kInner)) return finish();
  parts_.complete_first_part();
  return_to_first_part();
  next_row_ = 0;
  stage_ = Stage::kUnmatchedInner;
}

// A cursor may stay open for long, and a plan may have many joins. So the inner rows stay only if
// parameters may make it run again; and until it has, only if a hash join could keep them too.
void Join::finish() {
  for (Matcher& matcher : matchers_.all()) {
    matcher.searcher().finish_call();
    matcher.release();
    if (!is_rescanned_) matcher.searcher().close();
  }
  outer_.release();
  matched_outer_.release();
  matched_inner_.release();
  only_matches_.release();
  if (!parts_.is_reusable() || !plan_.is_repeatable ||
      bms_is_empty(tuple_.node()->plan->allParam) || (memory_.uses_pool() && !is_rescanned_)) {
    forget_inner_rows();
    parts_.release();
    team_.release();
    memory_.give_back();
  }
  team_.add_totals(totals());
  stage_ = Stage::kDone;
}

void Join::forget_inner_rows() {
  std::ranges::for_each(matchers_.all(), &Matcher::forget_inner_rows);
  head_start_.forget_inner_rows();
  race_.forget_inner_rows();
}

bool Join::can_keep_inner_rows(const Bitmapset* changed) const {
  if (!parts_.is_reusable() || !plan_.is_repeatable || children_[kInner]->chgParam != nullptr)
    return false;
  List* held = list_of(plan_.sides[kInner].filter, plan_.sides[kInner].keys);
  for (const SearchPlan& search : plan_.searches) {
    const SidePlan& own = search.sides[kInner];
    held = lappend(held, list_of(search.texts(kInner), own.filter, own.keys));
    for (const Term& term : search.terms) held = lappend(held, term.options);
    if (search.bound.sum != kNoStep) held = lappend(held, search.bound.inputs);
  }
  const auto may_have_changed = [&](Node* node) {
    const auto* const parameter = PGK_AS(Param, node);
    return PGK_AS(SubPlan, node) != nullptr ||
           (parameter != nullptr && parameter->paramkind == PARAM_EXEC &&
            bms_is_member(parameter->paramid, changed));
  };
  return !contains(held, may_have_changed);
}

void Join::rescan(const Bitmapset* changed) {
  is_rescanned_ = is_rescanned_ || stage_ != Stage::kStart;
  race_.begin(Race::Step::kNone);
  ranker_.end();
  matchers_.end();
  for (Matcher& matcher : matchers_.all()) {
    matcher.searcher().interrupt();
    matcher.searcher().share_by("");
    matcher.searcher().finish_call();
  }
  outer_.rescan();
  tuple_.next_row();
  MemoryContext caller = MemoryContextSwitchTo(tuple_.context()->ecxt_per_tuple_memory);
  const bool keeps_inner_rows = can_keep_inner_rows(changed);
  MemoryContextSwitchTo(caller);
  if (!keeps_inner_rows) {
    forget_inner_rows();
    std::ranges::for_each(readers_, &TextReader::forget_options);
    parts_.rescan();
  }
  stage_ = Stage::kStart;
}

void Join::end() {
  ranker_.end();
  matchers_.end();
  for (Matcher& matcher : matchers_.all()) {
    matcher.searcher().close();
    matcher.searcher().finish_call();
  }
  parts_.release();
}

}  // namespace pgk::postgres::join
