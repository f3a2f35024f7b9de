#include "postgres/values/rows.h"

namespace pgk::postgres {

Rows::Rows(FunctionCallInfo call) {
  auto* const result = reinterpret_cast<ReturnSetInfo*>(call->resultinfo);
  if (result == nullptr || !IsA(result, ReturnSetInfo) ||
      (result->allowedModes & SFRM_Materialize) == 0) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("set-valued function called in context that cannot accept a set"));
  }
  if (get_call_result_type(call, nullptr, &columns_) != TYPEFUNC_COMPOSITE ||
      columns_->natts > kMaxColumns) {
    elog(ERROR, "return type must be a row type");
  }
  // The executor frees these two after each call, but nothing else that is left in this context.
  MemoryContext caller = MemoryContextSwitchTo(result->econtext->ecxt_per_query_memory);
  columns_ = CreateTupleDescCopy(columns_);
  store_ =
      tuplestore_begin_heap((result->allowedModes & SFRM_Materialize_Random) != 0, false, work_mem);
  MemoryContextSwitchTo(caller);
  result->returnMode = SFRM_Materialize;
  result->setResult = store_;
  result->setDesc = columns_;

  size_t offset = 0;
  for (int i = 0; i < columns_->natts; ++i) {
    const FormData_pg_attribute* const column = TupleDescAttr(columns_, i);
    fixed_ = fixed_ && column->attlen > 0;
    offsets_[i] = att_align_nominal(offset, column->attalign);
    offset = offsets_[i] + column->attlen;
  }
}

bool Rows::patch_template(const NullableDatum* values) {
  char* const data = reinterpret_cast<char*>(template_->t_data) + template_->t_data->t_hoff;
  for (int i = 0; i < columns_->natts; ++i) {
    const FormData_pg_attribute* const column = TupleDescAttr(columns_, i);
    if (values[i].isnull) return false;
    if (column->attbyval) {
      store_att_byval(data + offsets_[i], values[i].value, column->attlen);
    } else {
      memcpy(data + offsets_[i], DatumGetPointer(values[i].value), column->attlen);
    }
  }
  return true;
}

void Rows::add(std::initializer_list<NullableDatum> values) {
  CHECK_FOR_INTERRUPTS();
  if (columns_->natts > std::ssize(values))
    elog(ERROR, "the extension's SQL does not match its library");
  if (template_ != nullptr && patch_template(values.begin()))
    return tuplestore_puttuple(store_, template_);

  std::array<Datum, kMaxColumns> datums{};
  std::array<bool, kMaxColumns> nulls{};
  bool any_null = false;
  for (int i = 0; i < columns_->natts; ++i) {
    datums[i] = values.begin()[i].value;
    any_null |= nulls[i] = values.begin()[i].isnull;
  }
  tuplestore_putvalues(store_, columns_, datums.data(), nulls.data());
  if (fixed_ && !any_null) template_ = heap_form_tuple(columns_, datums.data(), nulls.data());
}

}  // namespace pgk::postgres
