// binom and binom_array.
#include "binom/exact.h"
#include "postgres/engine/call.h"
#include "postgres/values/arrays.h"
#include "postgres/values/options.h"

namespace pgk::postgres {
namespace {

constexpr size_t kNumericDigits = 131072;

std::span<const int64_t> numbers_of(const Array& array) {
  return {reinterpret_cast<const int64_t*>(array.dense().bytes.data()), array.size};
}

const char* shape_of(const Array& array) {
  const char* shape = array.dimensions.empty() ? "0" : "";
  for (const int length : array.dimensions)
    shape = psprintf("%s%s%d", shape, *shape == '\0' ? "" : " x ", length);
  return shape;
}

// NULLs are computed as C(0, k), which cannot fail, and then left out.
Datum with_nulls(SqlCall& call, const Array& n, Presence k_present, binom::Job job) {
  const auto is_present = [&](size_t i) { return n.present.has(i) && k_present.has(i); };
  const std::span<int64_t> values = allocate<int64_t>(n.size);
  size_t count = 0;
  for (size_t i = 0; i < n.size; ++i) {
    CHECK_FOR_INTERRUPTS();
    values[i] = is_present(i) ? job.n[i] : 0;
    count += is_present(i) ? 1 : 0;
  }
  job.n = values;

  const NewArray result(INT8OID, n.dimensions, ARR_LBOUND(n.raw), count * sizeof(int64_t), true);
  auto* next = reinterpret_cast<int64_t*>(result.data.data());
  size_t i = 0;
  call.run<int64_t>(job, [&](std::span<const int64_t> batch) {
    for (const int64_t value : batch) {
      if (is_present(i)) {
        *next++ = value;
        result.set_present(i);
      }
      ++i;
    }
  });
  return result.datum();
}

Datum coefficients(const Array& n, std::span<const int64_t> k, Presence k_present) {
  SqlCall call("binom_array");
  const binom::Job job{numbers_of(n), k};
  if (n.has_nulls() || !k_present.bits.empty())
    return call.finish(with_nulls(call, n, k_present, job));
  const NewArray result(INT8OID, n.dimensions, ARR_LBOUND(n.raw), job.n.size_bytes(), false);
  call.run_into(job, result.data);
  return call.finish(result.datum());
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_binom) {
  const int64 n = PG_GETARG_INT64(0);
  const int64 k = PG_GETARG_INT64(1);
  if (n < 0) refuse_option("n", "at least 0", psprintf(INT64_FORMAT, n));
  char* digits = nullptr;
  call_cpp([&] {
    const std::optional<std::string> found = binom::decimal(n, k, kNumericDigits);
    if (found) call_postgres([&] { digits = pstrdup(found->c_str()); });
  });
  if (digits == nullptr) {
    ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
            errmsg("binomial coefficient is out of range for numeric: n = " INT64_FORMAT
                   ", k = " INT64_FORMAT,
                   n, k),
            errdetail("A numeric holds up to %zu digits.", kNumericDigits));
  }
  return DirectFunctionCall3(numeric_in, CStringGetDatum(digits), ObjectIdGetDatum(InvalidOid),
                             Int32GetDatum(-1));
}

PGK_SQL_FUNCTION(pg_kernels_binom_array) {
  const int64_t k = PG_GETARG_INT64(1);
  return coefficients(Array(fcinfo, 0, "n"), {&k, 1}, {});
}

PGK_SQL_FUNCTION(pg_kernels_binom_arrays) {
  const Array n(fcinfo, 0, "n");
  const Array k(fcinfo, 1, "k");
  if (!std::ranges::equal(n.dimensions, k.dimensions)) {
    ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
            errmsg("n has %s elements, but k has %s", shape_of(n), shape_of(k)));
  }
  return coefficients(n, numbers_of(k), k.present);
}

}  // namespace pgk::postgres
