// A table access method that is the heap but for bitmap scans.
#include <utility>

#include "postgres/support/border.h"

namespace pgk::postgres {
namespace {

// The heap's own refuses a table that has any other routines.
template <class... Arguments>
double scan_for_build(Relation table, Arguments... arguments) {
  const TableAmRoutine* const own = std::exchange(table->rd_tableam, GetHeapamTableAmRoutine());
  const double rows = table->rd_tableam->index_build_range_scan(table, arguments...);
  table->rd_tableam = own;
  return rows;
}

TableAmRoutine describe_method() {
  TableAmRoutine method = *GetHeapamTableAmRoutine();
  method.index_build_range_scan = scan_for_build;
  method.scan_bitmap_next_tuple = nullptr;
#if PG_VERSION_NUM < 180000
  method.scan_bitmap_next_block = nullptr;
#endif
  return method;
}

}  // namespace

PGK_SQL_FUNCTION(probe_table_without_bitmaps) {
  static const TableAmRoutine method = describe_method();
  PG_RETURN_POINTER(&method);
}

}  // namespace pgk::postgres
