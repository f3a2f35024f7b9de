// The aggregate that learns a model of linkage.
#include "postgres/functions/call_state.h"
#include "postgres/functions/linkage/gathered_rows.h"
#include "postgres/functions/linkage/learn_options.h"
#include "postgres/functions/linkage/notices.h"
#include "postgres/values/linkage_json.h"
#include "postgres/values/texts.h"

namespace pgk::postgres {
namespace {

enum Argument { kState, kFields, kSource, kOptions };

struct State {
  State() = default;
  State(const State&) = delete;

  FieldReader reader;
  GatheredRows rows{reader, true, false};
  Jsonb* given_options = nullptr;
  std::span<const linkage::FieldOptions> options;
};

Jsonb* options_of(FunctionCallInfo fcinfo) {
  return PG_NARGS() <= kOptions || PG_ARGISNULL(kOptions) ? nullptr : PG_GETARG_JSONB_P(kOptions);
}

bool are_equal(const Jsonb* a, const Jsonb* b) {
  return a == nullptr || b == nullptr ? a == b : std::ranges::equal(bytes_of(a), bytes_of(b));
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_learn_linkage_add) {
  MemoryContext lasting = aggregate_context(fcinfo);
  auto* state =
      PG_ARGISNULL(kState) ? nullptr : reinterpret_cast<State*>(PG_GETARG_POINTER(kState));
  const Jsonb* const options = options_of(fcinfo);
  if (state == nullptr) {
    MemoryContext caller = MemoryContextSwitchTo(lasting);
    state = create<State>();
    if (options != nullptr) state->given_options = DatumGetJsonbPCopy(PointerGetDatum(options));
    MemoryContextSwitchTo(caller);
  }
  if (!are_equal(options, state->given_options))
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("options must be the same for all rows"));
  state->rows.add_fields(fcinfo->args[kFields]);
  if (PG_NARGS() > kSource) state->rows.add_source(fcinfo->args[kSource]);
  // As soon as the fields are known, so that a mistake does not wait for all rows.
  if (options != nullptr && state->options.empty() && state->rows.field_count() > 0) {
    MemoryContext caller = MemoryContextSwitchTo(lasting);
    state->options = read_learn_options(state->given_options, state->reader.names());
    MemoryContextSwitchTo(caller);
  }
  PG_RETURN_POINTER(state);
}

PGK_SQL_FUNCTION(pg_kernels_learn_linkage_final) {
  const auto& state = *reinterpret_cast<const State*>(PG_GETARG_POINTER(kState));
  if (state.rows.field_count() == 0) PG_RETURN_NULL();
  SqlCall call("learn_linkage");
  call.keep_off_gpu("this function has no GPU kernel");
  linkage::ArrayReader result =
      run_linkage(call, linkage::LearnJob{state.rows.table(), state.options});
  state_of_call<Notices>(fcinfo).report(result.next<linkage::Finding>(), state.rows.table(),
                                        state.reader.names());
  Datum written = 0;
  call_cpp([&] {
    const linkage::Model model = result.next_model();
    call_postgres([&] { written = write_linkage_model(model, state.reader.names()); });
  });
  return call.finish(written);
}

}  // namespace pgk::postgres
