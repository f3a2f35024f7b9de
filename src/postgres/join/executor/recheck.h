// After a concurrent update, PostgreSQL runs the join again on one row of each table. A subquery is
// not run again: its row is the one that was joined the first time.
#pragma once

#include "postgres/join/executor/scan_tuple.h"

namespace pgk::postgres::join {

class Recheck {
 public:
  explicit Recheck(const ScanTuple& tuple) : tuple_(tuple) {}

  // Whether this is such a run, of a LATERAL subquery.
  bool applies() const { return mark() != nullptr; }

  // Puts the subquery's row into the outputs, unless there was none.
  bool show_row() const {
    bool is_null = false;
    const Datum row = ExecGetJunkAttribute(tuple_.node()->state->es_epq_active->origslot,
                                           mark()->wholeAttNo, &is_null);
    if (is_null) return false;
    MemoryContext caller = MemoryContextSwitchTo(tuple_.context()->ecxt_per_tuple_memory);
    for (const TargetEntry* const output : outputs()) {
      NullableDatum value{row, false};
      if (const AttrNumber number = column_of(output).varattno; number != 0)
        value.value = GetAttributeByNum(DatumGetHeapTupleHeader(row), number, &value.isnull);
      tuple_.set(output->resno - 1, value);
    }
    MemoryContextSwitchTo(caller);
    return true;
  }

 private:
  static const Var& column_of(const TargetEntry* output) { return *PGK_AS(Var, output->expr); }

  std::span<TargetEntry* const> outputs() const {
    const auto* const scan = reinterpret_cast<const CustomScan*>(tuple_.node()->plan);
    return Items<TargetEntry>(scan->custom_scan_tlist).subspan(tuple_.first_output());
  }

  const ExecAuxRowMark* mark() const {
    const EPQState* const recheck = tuple_.node()->state->es_epq_active;
    if (recheck == nullptr || outputs().empty()) return nullptr;
    return recheck->relsubs_rowmark[column_of(outputs().front()).varno - 1];
  }

  const ScanTuple& tuple_;
};

}  // namespace pgk::postgres::join
