#include "postgres/functions/windows.h"

#include "postgres/values/anonymous_rows.h"

namespace pgk::postgres {

size_t count_rows(WindowObject window, const char* function) {
  const int64 rows = WinGetPartitionRowCount(window);
  if (rows > INT_MAX) {
    ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
            errmsg("%s takes at most %d rows in a partition", function, INT_MAX));
  }
  return rows;
}

NullableDatum read_argument(WindowObject window, int argument, size_t row) {
  NullableDatum found{};
  bool is_outside = false;
  found.value = WinGetFuncArgInPartition(window, argument, static_cast<int>(row), WINDOW_SEEK_HEAD,
                                         false, &found.isnull, &is_outside);
  return found;
}

NullableDatum read_id(WindowObject window, int argument, size_t row, const Type& type) {
  NullableDatum id = read_argument(window, argument, row);
  if (id.isnull || type.by_value) return id;
  id = with_literals_as_texts(id, type.oid);
  return {type.length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(id.value))
                            : datumCopy(id.value, false, type.length),
          false};
}

}  // namespace pgk::postgres
