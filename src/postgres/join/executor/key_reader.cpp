#include "postgres/join/executor/key_reader.h"

#include "postgres/support/attempt.h"
#include "postgres/support/versions.h"
#include "runtime/keys.h"

namespace pgk::postgres::join {
namespace {

int column_of(Expr* text, int first) {
  const auto* const column = PGK_AS(Var, without_relabel(text));
  return column == nullptr ? -1 : column->varattno - 1 - first;
}

// And not a cancel, a deadlock or a lack of memory.
bool is_about_values(const ErrorData& error) {
  const int category = ERRCODE_TO_CATEGORY(error.sqlerrcode);
  return category == ERRCODE_DATA_EXCEPTION || category == ERRCODE_CARDINALITY_VIOLATION ||
         category == ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION || category == ERRCODE_PLPGSQL_ERROR;
}

}  // namespace

KeyReader::KeyReader(const JoinPlan& plan, SideIndex side, const ScanTuple& tuple,
                     TextReader& texts)
    : plan_(plan),
      side_(side),
      guard_(plan.sides[side].guard),
      tuple_(tuple),
      texts_(texts),
      text_column_(column_of(plan.text(side), tuple.start(side))),
      hash_functions_(allocate<FmgrInfo>(list_length(plan.key_collations))) {
  const SidePlan& own = plan.sides[side];
  for (int i = 0; i < list_length(own.keys); ++i)
    fmgr_info(list_nth_oid(own.hash_functions, i), &hash_functions_[i]);
  if (guard_ != Guard::kNone) {
    contains(list_of(plan.text(side), own.keys, own.filter), [&](Node* node) {
      const auto* const parameter = PGK_AS(Param, node);
      if (parameter != nullptr && parameter->paramkind == PARAM_EXEC)
        parameters_ = bms_add_member(parameters_, parameter->paramid);
      return false;
    });
  }
  if (guard_ == Guard::kSubtransaction)
    compiled_ = AllocSetContextCreate(CurrentMemoryContext, "fuzzy keys", ALLOCSET_SMALL_SIZES);
  compile();
}

// A function that has failed may have left its cached state half done.
void KeyReader::compile() {
  const SidePlan& own = plan_.sides[side_];
  PlanState* const node = compiled_ == nullptr ? tuple_.node() : nullptr;  // null keeps JIT away
  if (compiled_ != nullptr) MemoryContextReset(compiled_);
  MemoryContext caller =
      MemoryContextSwitchTo(compiled_ == nullptr ? CurrentMemoryContext : compiled_);
  text_ = text_column_ >= 0 ? nullptr : ExecInitExpr(plan_.text(side_), node);
  filter_ = ExecInitQual(own.filter, node);
  keys_ = ExecInitExprList(own.keys, node);
  MemoryContextSwitchTo(caller);
}

// A parameter's subquery runs when it is first read, which must not be inside an attempt.
void KeyReader::prepare() const { ExecSetParamPlanMulti(parameters_, tuple_.context()); }

bool KeyReader::succeeds(Callback<> evaluate) {
  const bool is_isolated = guard_ == Guard::kSubtransaction;
  if (guard_ == Guard::kNone || (is_isolated && !can_begin_subtransaction())) {
    evaluate();
    return true;
  }
  ErrorData* const error = is_isolated ? attempt_in_subtransaction(evaluate) : attempt(evaluate);
  if (error == nullptr) return true;
  if (!is_about_values(*error)) ReThrowError(error);
  if (is_isolated) compile();
  return false;
}

std::optional<uint64_t> KeyReader::hash_keys() const {
  uint64_t hash = 0;
  for (int i = 0; i < list_length(keys_); ++i) {
    const NullableDatum key = tuple_.evaluate(Items<ExprState>(keys_)[i]);
    if (key.isnull) return std::nullopt;
    hash = scramble(hash) +
           DatumGetUInt32(FunctionCall1Coll(&hash_functions_[i],
                                            list_nth_oid(plan_.key_collations, i), key.value));
  }
  return hash;
}

SearchKey KeyReader::read(const TupleTableSlot* row) {
  std::optional<uint64_t> block = 0;
  NullableDatum text{};
  if (text_column_ >= 0) text = {row->tts_values[text_column_], row->tts_isnull[text_column_]};
  if (text_ != nullptr || filter_ != nullptr || keys_ != NIL) {
    std::copy_n(row->tts_values, tuple_.width(side_), tuple_.values(side_));
    std::copy_n(row->tts_isnull, tuple_.width(side_), tuple_.nulls(side_));
    const bool is_evaluated = succeeds([&] {
      block = passes_filter() ? hash_keys() : std::nullopt;
      if (block && text_ != nullptr) text = tuple_.evaluate(text_);
    });
    if (!is_evaluated && !succeeds([&] { block = hash_keys(); })) return {RowKind::kUnblocked};
    if (!is_evaluated && block) return {.kind = RowKind::kOdd, .block = *block};
  }
  if (!block) return {RowKind::kExcluded};
  if (text.isnull) return {.kind = RowKind::kNull, .block = *block};
  return texts_.read(text.value, *block);
}

}  // namespace pgk::postgres::join
