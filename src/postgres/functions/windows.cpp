#include "postgres/functions/windows.h"

#include "postgres/values/anonymous_rows.h"

namespace pgk::postgres {
namespace {

// How WindowObjectData begins, which no header shows.
struct WindowStart {
  NodeTag type;
  WindowAggState* node;
  List* arguments;
};

const WindowStart& start_of(WindowObject window) {
  return *reinterpret_cast<const WindowStart*>(window);
}

}  // namespace

size_t count_rows(WindowObject window, const char* function) {
  if (!IsA(start_of(window).node, WindowAggState) || !IsA(start_of(window).arguments, List))
    elog(ERROR, "%s does not know this PostgreSQL's windows", function);
  const int64 rows = WinGetPartitionRowCount(window);
  if (rows > INT_MAX) {
    ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
            errmsg("%s takes at most %d rows in a partition", function, INT_MAX));
  }
  return rows;
}

WindowRow::WindowRow(WindowObject window, size_t row) : window_(window) {
  bool is_outside = false;
  first_.value = WinGetFuncArgInPartition(window, 0, static_cast<int>(row), WINDOW_SEEK_HEAD, false,
                                          &first_.isnull, &is_outside);
}

// PostgreSQL's own function would fetch the row again for each argument. In a temporary file that
// is a step forth and one back, which take three times as long as the first fetch.
NullableDatum WindowRow::argument(int number) const {
  if (number == 0) return first_;
  const WindowStart& window = start_of(window_);
  NullableDatum found{};
  found.value = ExecEvalExpr(static_cast<ExprState*>(list_nth(window.arguments, number)),
                             window.node->ss.ps.ps_ExprContext, &found.isnull);
  return found;
}

NullableDatum WindowRow::id(int number, const Type& type) const {
  NullableDatum id = argument(number);
  if (id.isnull || type.by_value) return id;
  id = with_literals_as_texts(id, type.oid);
  return {type.length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(id.value))
                            : datumCopy(id.value, false, type.length),
          false};
}

}  // namespace pgk::postgres
