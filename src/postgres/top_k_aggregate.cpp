// The top_k aggregate. It runs in place, and holds at most k entries a group.
#include "postgres/options.h"
#include "postgres/ordering.h"
#include "postgres/shortlist.h"
#include "postgres/type.h"

namespace pgk::postgres {
namespace {

struct Entry {
  NullableDatum value;
  Datum score;
};

struct Signature {
  Oid value_type;
  Oid score_type;
  Oid value_collation;
  Oid score_collation;
};

Signature signature_of(FunctionCallInfo fcinfo) {
  const auto collation = [&](int argument) {
    // A window function's call has only the collation that is derived from all arguments.
    const Aggref* const aggregate = AggGetAggref(fcinfo);
    if (aggregate == nullptr) return PG_GET_COLLATION();
    return exprCollation(
        reinterpret_cast<Node*>(list_nth_node(TargetEntry, aggregate->args, argument)->expr));
  };
  return {get_fn_expr_argtype(fcinfo->flinfo, 1), get_fn_expr_argtype(fcinfo->flinfo, 2),
          collation(0), collation(1)};
}

// What all groups of one call site share.
struct Ranking {
  explicit Ranking(Signature signature)
      : signature(signature),
        value_type(signature.value_type),
        score_type(signature.score_type),
        values(signature.value_type, signature.value_collation),
        scores(signature.score_type, signature.score_collation) {}

  template <class GetSignature>
  static Ranking& of(FunctionCallInfo fcinfo, const GetSignature& get_signature) {
    if (fcinfo->flinfo->fn_extra == nullptr) {
      MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
      fcinfo->flinfo->fn_extra = new (palloc(sizeof(Ranking))) Ranking(get_signature());
      MemoryContextSwitchTo(caller);
    }
    return *static_cast<Ranking*>(fcinfo->flinfo->fn_extra);
  }

  auto better() {
    return [this](const Entry& a, const Entry& b) {
      const int order = scores.compare({a.score, false}, {b.score, false});
      return order != 0 ? order > 0 : values.compare(a.value, b.value) < 0;
    };
  }

  Signature signature;
  Type value_type;
  Type score_type;
  Ordering values;
  Ordering scores;
};

struct State {
  static State* make(MemoryContext context, Ranking& ranking, size_t k) {
    return new (MemoryContextAlloc(context, sizeof(State))) State{&ranking, Shortlist<Entry>(k)};
  }

  void require_k(size_t k) const {
    if (k == best.k()) return;
    refuse_option("k", "the same in all rows of a group",
                  psprintf("both %zu and %zu", best.k(), k));
  }

  // Copies the entry into `context` if it is among the best.
  void offer(const Entry& entry, MemoryContext context) {
    const Type& value_type = ranking->value_type;
    const Type& score_type = ranking->score_type;
    const auto keep = [&](Entry kept) {
      MemoryContext caller = MemoryContextSwitchTo(context);
      if (!kept.value.isnull)
        kept.value.value = datumCopy(kept.value.value, value_type.by_value, value_type.length);
      kept.score = datumCopy(kept.score, score_type.by_value, score_type.length);
      MemoryContextSwitchTo(caller);
      return kept;
    };
    const auto drop = [&](const Entry& dropped) {
      if (!value_type.by_value && !dropped.value.isnull)
        pfree(DatumGetPointer(dropped.value.value));
      if (!score_type.by_value) pfree(DatumGetPointer(dropped.score));
    };
    best.offer(entry, ranking->better(), context, keep, drop);
  }

  Ranking* ranking;
  Shortlist<Entry> best;
};

// A serialised state is this, then each entry's value and score.
struct Header {
  Signature signature;
  uint32_t k;
  uint32_t count;
};

MemoryContext aggregate_context(FunctionCallInfo fcinfo) {
  MemoryContext context = nullptr;
  if (AggCheckCallContext(fcinfo, &context) == 0)
    elog(ERROR, "top_k function called in non-aggregate context");
  return context;
}

State* state_argument(FunctionCallInfo fcinfo, int argument) {
  return PG_ARGISNULL(argument) ? nullptr : reinterpret_cast<State*>(PG_GETARG_POINTER(argument));
}

Datum return_state(FunctionCallInfo fcinfo, State* state) {
  fcinfo->isnull = state == nullptr;
  return PointerGetDatum(state);
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_top_k_add) {
  MemoryContext context = aggregate_context(fcinfo);
  const int k = int_option(fcinfo, 3, "k", 0);
  Ranking& ranking = Ranking::of(fcinfo, [&] { return signature_of(fcinfo); });
  State* state = state_argument(fcinfo, 0);
  if (PG_ARGISNULL(2)) return return_state(fcinfo, state);
  if (state == nullptr) state = State::make(context, ranking, k);
  state->require_k(k);
  state->offer({fcinfo->args[1], PG_GETARG_DATUM(2)}, context);
  return return_state(fcinfo, state);
}

PGK_SQL_FUNCTION(pg_kernels_top_k_combine) {
  MemoryContext context = aggregate_context(fcinfo);
  State* state = state_argument(fcinfo, 0);
  const State* const other = state_argument(fcinfo, 1);
  if (other == nullptr) return return_state(fcinfo, state);
  if (state == nullptr) state = State::make(context, *other->ranking, other->best.k());
  state->require_k(other->best.k());
  for (const Entry& entry : other->best.items()) state->offer(entry, context);
  return return_state(fcinfo, state);
}

PGK_SQL_FUNCTION(pg_kernels_top_k_serialize) {
  aggregate_context(fcinfo);
  const State& state = *state_argument(fcinfo, 0);
  const auto for_datums = [&](const auto& use) {
    for (const Entry& entry : state.best.items()) {
      use(entry.value, state.ranking->value_type);
      use(NullableDatum{entry.score, false}, state.ranking->score_type);
    }
  };
  size_t bytes = VARHDRSZ + sizeof(Header);
  for_datums([&](NullableDatum datum, const Type& type) {
    bytes += datumEstimateSpace(datum.value, datum.isnull, type.by_value, type.length);
  });

  auto* const result = static_cast<bytea*>(palloc(bytes));
  SET_VARSIZE(result, bytes);
  const Header header(state.ranking->signature, state.best.k(), state.best.items().size());
  memcpy(VARDATA(result), &header, sizeof header);
  char* next = VARDATA(result) + sizeof header;
  for_datums([&](NullableDatum datum, const Type& type) {
    datumSerialize(datum.value, datum.isnull, type.by_value, type.length, &next);
  });
  PG_RETURN_BYTEA_P(result);
}

PGK_SQL_FUNCTION(pg_kernels_top_k_deserialize) {
  aggregate_context(fcinfo);
  bytea* const serialised = PG_GETARG_BYTEA_PP(0);
  char* next = VARDATA_ANY(serialised);
  Header header{};
  memcpy(&header, next, sizeof header);
  next += sizeof header;

  State* const state = State::make(CurrentMemoryContext,
                                   Ranking::of(fcinfo, [&] { return header.signature; }), header.k);
  for (uint32_t i = 0; i < header.count; ++i) {
    Entry entry{};
    bool no_score = false;
    entry.value.value = datumRestore(&next, &entry.value.isnull);
    entry.score = datumRestore(&next, &no_score);
    state->offer(entry, CurrentMemoryContext);
  }
  PG_RETURN_POINTER(state);
}

PGK_SQL_FUNCTION(pg_kernels_top_k_final) {
  aggregate_context(fcinfo);
  const State* const state = state_argument(fcinfo, 0);
  if (state == nullptr) PG_RETURN_NULL();
  // A window may go on adding to the state, so it stays a heap.
  const std::span<Entry> entries = allocate<Entry>(state->best.items().size());
  std::ranges::copy(state->best.items(), entries.begin());
  heap_sort(entries, state->ranking->better());

  const std::span<Datum> values = allocate<Datum>(entries.size());
  const std::span<bool> nulls = allocate<bool>(entries.size());
  for (size_t i = 0; i < entries.size(); ++i) {
    values[i] = entries[i].value.value;
    nulls[i] = entries[i].value.isnull;
  }
  const Type& type = state->ranking->value_type;
  int length = static_cast<int>(entries.size());
  int lower_bound = 1;
  PG_RETURN_ARRAYTYPE_P(construct_md_array(values.data(), nulls.data(), 1, &length, &lower_bound,
                                           type.oid, type.length, type.by_value, type.alignment));
}

}  // namespace pgk::postgres
