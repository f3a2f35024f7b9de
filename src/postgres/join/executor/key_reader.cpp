#include "postgres/join/executor/key_reader.h"

#include "postgres/join/executor/guarded.h"
#include "runtime/keys.h"

namespace pgk::postgres::join {
namespace {

int column_of(List* texts, int first) {
  if (list_length(texts) != 1) return -1;
  const auto* const column = PGK_AS(Var, without_relabel(Items<Expr>(texts)[0]));
  return column == nullptr ? -1 : column->varattno - 1 - first;
}

}  // namespace

KeyReader::KeyReader(const SidePlan& plan, SideIndex side, const ScanTuple& tuple, List* texts,
                     TextReader& reader)
    : plan_(plan),
      side_(side),
      tuple_(tuple),
      text_sql_(texts),
      reader_(reader),
      text_column_(column_of(texts, tuple.start(side))),
      hash_functions_(allocate<FmgrInfo>(list_length(plan.keys))),
      values_(allocate<NullableDatum>(list_length(texts))) {
  for (int i = 0; i < list_length(plan.keys); ++i)
    fmgr_info(list_nth_oid(plan.hash_functions, i), &hash_functions_[i]);
  if (plan.guard != Guard::kNone)
    parameters_ = parameters_in(list_of(texts, plan.keys, plan.filter));
  if (plan.guard == Guard::kSubtransaction)
    compiled_ = AllocSetContextCreate(CurrentMemoryContext, "fuzzy keys", ALLOCSET_SMALL_SIZES);
  compile();
}

// A function that has failed may have left its cached state half done.
void KeyReader::compile() {
  PlanState* const node = compiled_ == nullptr ? tuple_.node() : nullptr;  // null keeps JIT away
  if (compiled_ != nullptr) MemoryContextReset(compiled_);
  MemoryContext caller =
      MemoryContextSwitchTo(compiled_ == nullptr ? CurrentMemoryContext : compiled_);
  texts_ = text_column_ >= 0 ? NIL : ExecInitExprList(text_sql_, node);
  filter_ = ExecInitQual(plan_.filter, node);
  keys_ = ExecInitExprList(plan_.keys, node);
  MemoryContextSwitchTo(caller);
}

void KeyReader::prepare() const { ExecSetParamPlanMulti(parameters_, tuple_.context()); }

bool KeyReader::succeeds(Callback<> evaluate) {
  if (join::succeeds(plan_.guard, evaluate)) return true;
  if (compiled_ != nullptr) compile();
  return false;
}

std::optional<uint64_t> KeyReader::hash_keys() const {
  uint64_t hash = 0;
  for (int i = 0; i < list_length(keys_); ++i) {
    const NullableDatum key = tuple_.evaluate(Items<ExprState>(keys_)[i]);
    if (key.isnull) return std::nullopt;
    hash = scramble(hash) + DatumGetUInt32(FunctionCall1Coll(
                                &hash_functions_[i], list_nth_oid(plan_.collations, i), key.value));
  }
  return hash;
}

// It calls the row searchable if it has the values of its texts.
SearchKey KeyReader::evaluate(const TupleTableSlot* row) {
  std::optional<uint64_t> block = 0;
  if (text_column_ >= 0)
    values_[0] = {row->tts_values[text_column_], row->tts_isnull[text_column_]};
  if (texts_ != NIL || filter_ != nullptr || keys_ != NIL) {
    std::copy_n(row->tts_values, tuple_.width(side_), tuple_.values(side_));
    std::copy_n(row->tts_isnull, tuple_.width(side_), tuple_.nulls(side_));
    const bool is_evaluated = succeeds([&] {
      block = passes_filter() ? hash_keys() : std::nullopt;
      for (int i = 0; block && i < list_length(texts_); ++i)
        values_[i] = tuple_.evaluate(Items<ExprState>(texts_)[i]);
    });
    if (!is_evaluated && !succeeds([&] { block = hash_keys(); })) return {RowKind::kUnblocked};
    if (!is_evaluated && block) return {.kind = RowKind::kOdd, .block = *block};
  }
  if (!block) return {RowKind::kExcluded};
  return {.kind = values_.empty() ? RowKind::kNull : RowKind::kSearchable, .block = *block};
}

SearchKey KeyReader::read(const TupleTableSlot* row) {
  const SearchKey key = evaluate(row);
  return key.kind == RowKind::kSearchable ? reader_.read(values_, key.block) : key;
}

void KeyReader::read_elements(const TupleTableSlot* row, Callback<const SearchKey&> use) {
  const SearchKey key = evaluate(row);
  if (key.kind != RowKind::kSearchable) return use(key);
  if (values_[0].isnull) return;
  ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(values_[0].value), 0, nullptr);
  for (NullableDatum text{}; array_iterate(elements, &text.value, &text.isnull);) {
    CHECK_FOR_INTERRUPTS();
    use(reader_.read({&text, 1}, key.block));
  }
}

}  // namespace pgk::postgres::join
