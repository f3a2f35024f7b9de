// The window function entity_id.
#include "postgres/functions/call_state.h"
#include "postgres/functions/linkage/gathered_rows.h"
#include "postgres/functions/linkage/notices.h"
#include "postgres/functions/windows.h"
#include "postgres/values/linkage_json.h"
#include "postgres/values/options.h"

namespace pgk::postgres {
namespace {

constexpr const char* kFunction = "entity_id";
enum Argument { kId, kFields, kSource, kKnown, kModel, kLeastProbability };

struct CallState {
  explicit CallState(FunctionCallInfo call)
      : function(call->flinfo),
        type(get_fn_expr_argtype(function, kId)),
        ordering(type.oid, call->fncollation) {}

  FmgrInfo* function;
  Type type;
  Ordering ordering;
  FieldReader reader;
  Notices notices;
  LinkageCache* model = LinkageCache::create_in(CurrentMemoryContext);
};

const char* text_of(const Type& type, Datum value) {
  Oid function = InvalidOid;
  bool is_varlena = false;
  getTypeOutputInfo(type.oid, &function, &is_varlena);
  return OidOutputFunctionCall(function, value);
}

class Entities {
 public:
  Entities(WindowObject window, CallState& state)
      : window_(window),
        state_(state),
        count_(count_rows(window, kFunction)),
        lasting_(CurrentMemoryContext) {
    MemoryContext working = AllocSetContextCreate(lasting_, kFunction, ALLOCSET_DEFAULT_SIZES);
    MemoryContextSwitchTo(working);
    resolve();
    MemoryContextSwitchTo(lasting_);
    MemoryContextDelete(working);
  }

  NullableDatum of(size_t row) const { return {answers_[row], false}; }

 private:
  // The model and the probability are those of the partition's first row.
  void resolve() {
    const double least_probability =
        float_option(WindowRow(window_, 0).argument(kLeastProbability), "min_probability", 0, 1);
    const NullableDatum given = WindowRow(window_, 0).argument(kModel);
    const LinkageModel* const model = given.isnull ? nullptr : &state_.model->read(given.value);
    GatheredRows rows(state_.reader, model == nullptr, true, count_);
    read_rows(rows);
    const std::span<const uint32_t> order = order_by_id();
    const std::span<const uint32_t> known = number_known();
    answers_ = {static_cast<Datum*>(MemoryContextAllocHuge(lasting_, count_ * sizeof(Datum))),
                count_};
    if (rows.field_count() == 0) return name_entities([](size_t row) { return row; });
    if (model != nullptr) model->require_fields(state_.reader.names(), "fields");

    SqlCall call(kFunction);
    linkage::ArrayReader result = run_linkage(
        call, linkage::EntitiesJob{{rows.table(), order, known, least_probability},
                                   model != nullptr ? *model->rubric : linkage::Rubric()});
    state_.notices.report(result.next<linkage::Finding>(), rows.table(), state_.reader.names());
    const std::span<const uint32_t> leaders = result.next<uint32_t>();
    name_entities([&](size_t row) { return leaders[row]; });
    call.finish(0);
  }

  // One that is left out takes no memory.
  bool is_given(Argument argument) const {
    return !get_fn_expr_arg_stable(state_.function, argument) ||
           !WindowRow(window_, 0).argument(argument).isnull;
  }

  void read_rows(GatheredRows& rows) {
    const bool has_sources = is_given(kSource);
    const bool has_known = is_given(kKnown);
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "entity_id row", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    for (size_t number = 0; number < count_; ++number) {
      CHECK_FOR_INTERRUPTS();
      const WindowRow row(window_, number);
      rows.add_fields(row.argument(kFields));
      if (has_sources) rows.add_source(row.argument(kSource));
      const NullableDatum id = read_kept(kId, row);
      if (id.isnull)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("id must not be NULL"));
      ids_.push_back(id.value);
      if (has_known) {
        const NullableDatum known = read_kept(kKnown, row);
        known_.push_back(known.value);
        if (!known.isnull) known_rows_.push_back(number);
      }
      MemoryContextReset(scratch);
    }
    MemoryContextSwitchTo(caller);
  }

  NullableDatum read_kept(Argument argument, const WindowRow& row) const {
    NullableDatum id = row.id(argument, state_.type);
    MemoryContext caller = MemoryContextSwitchTo(lasting_);
    if (!id.isnull) id.value = datumCopy(id.value, state_.type.by_value, state_.type.length);
    MemoryContextSwitchTo(caller);
    return id;
  }

  int compare(Datum a, Datum b) const { return state_.ordering.compare({a, false}, {b, false}); }

  std::span<const uint32_t> order_by_id() const {
    const std::span<uint32_t> order = allocate<uint32_t>(count_);
    std::iota(order.begin(), order.end(), 0);
    state_.ordering.sort(order, ids_.items().data());
    const auto twice = std::ranges::adjacent_find(
        order, [&](uint32_t a, uint32_t b) { return compare(ids_[a], ids_[b]) == 0; });
    if (twice == order.end()) return order;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("id must be unique, but %s is there twice", text_of(state_.type, ids_[*twice])),
            errhint("For rows of several tables, make it ROW(source, id) or a text of both."));
  }

  std::span<const uint32_t> number_known() {
    if (known_rows_.size() == 0) return {};
    state_.ordering.sort(known_rows_.items(), known_.items().data());
    known_numbers_ = allocate<uint32_t>(count_);
    std::ranges::fill(known_numbers_, kNone);
    for (uint32_t i = 0, number = 0; i < known_rows_.size(); ++i) {
      if (i > 0 && compare(known_[known_rows_[i - 1]], known_[known_rows_[i]]) != 0) ++number;
      known_numbers_[known_rows_[i]] = number;
    }
    return known_numbers_;
  }

  bool is_known(size_t row) const {
    return !known_numbers_.empty() && known_numbers_[row] != kNone;
  }

  template <class LeaderOf>
  void name_entities(const LeaderOf& leader_of) const {
    for (size_t row = 0; row < count_; ++row) {
      CHECK_FOR_INTERRUPTS();
      const size_t leader = is_known(row) ? row : leader_of(row);
      answers_[row] = is_known(leader) ? known_[leader] : ids_[leader];
      if (leader == row && !is_known(row)) require_new(ids_[row]);
    }
  }

  // Else two entities would have one name.
  void require_new(Datum id) const {
    const std::span<const uint32_t> rows = known_rows_.items();
    const auto found = std::ranges::partition_point(
        rows, [&](uint32_t row) { return compare(known_[row], id) < 0; });
    if (found == rows.end() || compare(known_[*found], id) != 0) return;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("the row with id %s starts a new entity, but known has another of that name",
                   text_of(state_.type, id)),
            errhint("Give that row its entity as known, or an id that names no entity."));
  }

  WindowObject window_;
  CallState& state_;
  const size_t count_;
  MemoryContext lasting_;
  GrowingArray<Datum> ids_;
  GrowingArray<Datum> known_;
  GrowingArray<uint32_t> known_rows_;  // by their entities, once those are numbered
  std::span<uint32_t> known_numbers_;
  std::span<Datum> answers_;
};

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_entity_id) {
  return answer_row<Entities>(fcinfo, state_of_call<CallState>(fcinfo, fcinfo));
}

}  // namespace pgk::postgres
