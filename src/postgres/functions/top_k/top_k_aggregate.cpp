// The aggregates top_k and bottom_k. They run in place, and hold at most k candidates a group.
#include "postgres/functions/call_state.h"
#include "postgres/functions/top_k/aggregate_call.h"
#include "postgres/support/shortlist.h"
#include "postgres/values/anonymous_rows.h"
#include "postgres/values/options.h"
#include "postgres/values/ordering.h"
#include "postgres/values/type.h"

namespace pgk::postgres {
namespace {

struct Candidate {
  NullableDatum value;
  Datum score;
};

struct Signature {
  Oid value_type;
  Oid score_type;
  Oid value_collation;
  Oid score_collation;
  Direction direction;
};

Signature signature_of(FunctionCallInfo fcinfo, Direction direction) {
  const auto [of_value, of_score] = argument_collations(fcinfo);
  return {get_fn_expr_argtype(fcinfo->flinfo, 1), get_fn_expr_argtype(fcinfo->flinfo, 2), of_value,
          of_score, direction};
}

// What all groups of one call site share.
struct Ranking {
  explicit Ranking(Signature signature)
      : signature(signature),
        value_type(signature.value_type),
        score_type(signature.score_type),
        values(signature.value_type, signature.value_collation),
        scores(signature.score_type, signature.score_collation, signature.direction) {}

  template <class GetSignature>
  static Ranking& of(FunctionCallInfo fcinfo, const GetSignature& get_signature) {
    return made_once(fcinfo, [&] { return create<Ranking>(get_signature()); });
  }

  auto better() {
    return [this](const Candidate& a, const Candidate& b) {
      const int order = scores.compare({a.score, false}, {b.score, false});
      return order != 0 ? order < 0 : values.compare(a.value, b.value) < 0;
    };
  }

  // Calls use(datum, its type) for those of the candidate's datums that point to their values.
  template <class Use>
  void for_references(Candidate& candidate, const Use& use) const {
    if (!value_type.by_value && !candidate.value.isnull) use(candidate.value.value, value_type);
    if (!score_type.by_value) use(candidate.score, score_type);
  }

  size_t referenced_bytes(Candidate candidate) const {
    size_t bytes = 0;
    for_references(candidate, [&](Datum datum, const Type& type) {
      bytes += MAXALIGN(datumGetSize(datum, false, type.length));
    });
    return bytes;
  }

  Signature signature;
  Type value_type;
  Type score_type;
  Ordering values;
  Ordering scores;
};

struct State {
  static State* make(MemoryContext context, Ranking& ranking, size_t k) {
    return new (MemoryContextAlloc(context, sizeof(State)))
        State{&ranking, Shortlist<Candidate>(k)};
  }

  void require_k(size_t k) const {
    if (k == best.k()) return;
    refuse_option("k", "the same in all rows of a group",
                  psprintf("both %zu and %zu", best.k(), k));
  }

  // A hash aggregate looks at its memory only when it adds a group. For it to spill in time, a
  // group must take at once what it will grow to.
  void reserve(double rows, const Candidate& typical, MemoryContext context) {
    const size_t referenced = ranking->referenced_bytes(typical);
    const size_t affordable = work_mem * kKiB / 4 / (sizeof(Candidate) + referenced);
    const auto candidates =
        static_cast<size_t>(std::min<double>(2 * rows, std::min(best.k(), affordable)));
    best.reserve(candidates, context);
    if (candidates * referenced > 0) move_values(kSlack * candidates * referenced, context);
  }

  // Copies the candidate into `context` if it is among the best.
  void offer(const Candidate& candidate, MemoryContext context) {
    best.offer(candidate, ranking->better(), context, [&](Candidate kept) {
      ranking->for_references(kept, [](Datum& datum, const Type& type) {
        if (type.length == -1 && VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(datum)))
          datum = datumCopy(datum, false, type.length);  // flattens it
      });
      if (size_t needed = ranking->referenced_bytes(kept); needed > values.size() - used) {
        for (const Candidate& held : best.items()) needed += ranking->referenced_bytes(held);
        move_values(kSlack * needed, context);
      }
      copy_values(kept);
      return kept;
    });
  }

  void copy_values(Candidate& candidate) {
    ranking->for_references(candidate, [&](Datum& datum, const Type& type) {
      const size_t bytes = datumGetSize(datum, false, type.length);
      datum = PointerGetDatum(memcpy(&values[used], DatumGetPointer(datum), bytes));
      used += MAXALIGN(bytes);
    });
  }

  // Leaves the values of dropped candidates behind. A block that is large enough keeps its size, so
  // that the allocator can hand the old one to the next group that moves.
  void move_values(size_t bytes, MemoryContext context) {
    char* const old = values.data();
    if (4 * bytes <= 5 * values.size()) bytes = values.size();
    values = {static_cast<char*>(MemoryContextAllocHuge(context, bytes)), bytes};
    used = 0;
    for (Candidate& candidate : best.items()) copy_values(candidate);
    if (old != nullptr) pfree(old);
  }

  // Room for dropped values, so that moves are rare.
  static constexpr size_t kSlack = 2;

  Ranking* ranking;
  Shortlist<Candidate> best;
  std::span<char> values = {};  // what the candidates' datums point to
  size_t used = 0;
};

// A serialised state is this, then each candidate's value and score.
struct Header {
  Signature signature;
  uint32_t k;
  uint32_t count;
};

State* state_argument(FunctionCallInfo fcinfo, int argument) {
  return PG_ARGISNULL(argument) ? nullptr : reinterpret_cast<State*>(PG_GETARG_POINTER(argument));
}

Datum return_state(FunctionCallInfo fcinfo, State* state) {
  fcinfo->isnull = state == nullptr;
  return PointerGetDatum(state);
}

Datum add(FunctionCallInfo fcinfo, Direction direction) {
  MemoryContext context = aggregate_context(fcinfo);
  const int k = int_option(fcinfo, 3, "k", 0);
  Ranking& ranking = Ranking::of(fcinfo, [&] { return signature_of(fcinfo, direction); });
  State* state = state_argument(fcinfo, 0);
  if (PG_ARGISNULL(2)) return return_state(fcinfo, state);
  const Candidate candidate{with_literals_as_texts(fcinfo->args[1], ranking.value_type.oid),
                            with_literals_as_texts(fcinfo->args[2], ranking.score_type.oid).value};
  if (state == nullptr) {
    state = State::make(context, ranking, k);
    state->reserve(rows_in_hashed_group(fcinfo), candidate, context);
  }
  state->require_k(k);
  state->offer(candidate, context);
  return return_state(fcinfo, state);
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_top_k_add) { return add(fcinfo, Direction::kDescending); }

PGK_SQL_FUNCTION(pg_kernels_bottom_k_add) { return add(fcinfo, Direction::kAscending); }

PGK_SQL_FUNCTION(pg_kernels_top_k_combine) {
  MemoryContext context = aggregate_context(fcinfo);
  State* state = state_argument(fcinfo, 0);
  const State* const other = state_argument(fcinfo, 1);
  if (other == nullptr) return return_state(fcinfo, state);
  if (state == nullptr) {
    state = State::make(context, *other->ranking, other->best.k());
    const std::span<const Candidate> first = other->best.items();
    if (!first.empty())
      state->reserve(rows_in_hashed_group(fcinfo) * first.size(), first[0], context);
  }
  state->require_k(other->best.k());
  for (const Candidate& candidate : other->best.items()) state->offer(candidate, context);
  return return_state(fcinfo, state);
}

PGK_SQL_FUNCTION(pg_kernels_top_k_serialize) {
  aggregate_context(fcinfo);
  const State& state = *state_argument(fcinfo, 0);
  const auto for_datums = [&](const auto& use) {
    for (const Candidate& candidate : state.best.items()) {
      use(candidate.value, state.ranking->value_type);
      use(NullableDatum{candidate.score, false}, state.ranking->score_type);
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
    Candidate candidate{};
    bool no_score = false;
    candidate.value.value = datumRestore(&next, &candidate.value.isnull);
    candidate.score = datumRestore(&next, &no_score);
    state->offer(candidate, CurrentMemoryContext);
  }
  PG_RETURN_POINTER(state);
}

PGK_SQL_FUNCTION(pg_kernels_top_k_final) {
  aggregate_context(fcinfo);
  const State* const state = state_argument(fcinfo, 0);
  if (state == nullptr) PG_RETURN_NULL();
  // A window may go on adding to the state, so it stays a heap.
  const std::span<Candidate> candidates = allocate<Candidate>(state->best.items().size());
  std::ranges::copy(state->best.items(), candidates.begin());
  heap_sort(candidates, state->ranking->better());

  const std::span<Datum> values = allocate<Datum>(candidates.size());
  const std::span<bool> nulls = allocate<bool>(candidates.size());
  for (size_t i = 0; i < candidates.size(); ++i) {
    values[i] = candidates[i].value.value;
    nulls[i] = candidates[i].value.isnull;
  }
  const Type& type = state->ranking->value_type;
  int length = static_cast<int>(candidates.size());
  int lower_bound = 1;
  PG_RETURN_ARRAYTYPE_P(construct_md_array(values.data(), nulls.data(), 1, &length, &lower_bound,
                                           type.oid, type.length, type.by_value, type.alignment));
}

}  // namespace pgk::postgres
