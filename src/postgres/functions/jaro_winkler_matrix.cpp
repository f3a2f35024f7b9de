// The Jaro-Winkler scores of all pairs.
#include "postgres/engine/call.h"
#include "postgres/values/options.h"
#include "postgres/values/texts.h"

namespace pgk::postgres {
namespace {

// An array stores only the cells that are not NULL, which are the matrix of such texts.
size_t count_texts(const Column& texts) {
  return std::ranges::count_if(texts.slices, [](Slice slice) { return slice.size != kNone; });
}

void flag_cells(const NewArray& matrix, const Array& a, const Array& b) {
  for (size_t row = 0; row < a.size; ++row) {
    CHECK_FOR_INTERRUPTS();
    if (!a.present.has(row)) continue;
    for (size_t column = 0; column < b.size; ++column) {
      if (b.present.has(column)) matrix.set_present(row * b.size + column);
    }
  }
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler_matrix) {
  const jaro_winkler::Formula formula = read_jaro_winkler(fcinfo);
  const Array a(fcinfo, 0, "a");
  const Array b(fcinfo, 1, "b");
  a.require_dimensions(1);
  b.require_dimensions(1);
  if (a.size * b.size > MaxArraySize) {
    ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
            errmsg("a matrix of %zu x %zu exceeds the limit of %zu cells", a.size, b.size,
                   MaxArraySize),
            errhint("Use jaro_winkler_join or jaro_winkler_best, which return only the pairs that "
                    "you need."));
  }

  SqlCall call("jaro_winkler_matrix");
  const matrix::Job job{read_texts(a), read_texts(b), server_encoding(), formula};
  const size_t cells = count_texts(job.rows) * count_texts(job.columns);
  const std::array<int, 2> dimensions{static_cast<int>(a.size), static_cast<int>(b.size)};
  const NewArray matrix(FLOAT4OID, dimensions, nullptr, cells * sizeof(float),
                        cells < a.size * b.size);
  if (cells < a.size * b.size) flag_cells(matrix, a, b);
  call.run_into(job, matrix.data);
  return call.finish(matrix.datum());
}

}  // namespace pgk::postgres
