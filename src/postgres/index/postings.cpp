#include "postgres/index/postings.h"

#include "index/letters.h"
#include "postgres/index/columns.h"
#include "postgres/values/texts.h"
#include "postgres/values/words.h"

namespace pgk::postgres::fuzzy {
namespace {

std::optional<Bytes> unless_too_long(Datum value) {
  if (toast_raw_datum_size(value) > VARHDRSZ + kMaxLength * sizeof(Character)) return std::nullopt;
  const Bytes bytes = bytes_of(DatumGetTextPP(value));
  return is_too_long(bytes) ? std::nullopt : std::optional(bytes);
}

Bytes as_stored(index::Kind kind, Bytes text) {
  return in_form(kind == index::Kind::kTrigrams ? Form::kWords : Form::kAsGiven, text);
}

void add_letters(index::Letters& letters, Bytes text) {
  std::optional<uint32_t> last;
  server_encoding().for_characters(text, [&](Character character) {
    const uint32_t group = index::group_of(character);
    if (std::exchange(last, group) != group) index::add_groups(letters, {group, group + 1});
  });
}

}  // namespace

std::optional<Bytes> stored_text(index::Kind kind, Datum value) {
  const std::optional<Bytes> text = unless_too_long(value);
  return text ? std::optional(as_stored(kind, *text)) : std::nullopt;
}

index::Posting posting_of(Relation relation, index::Features& features, const Datum* values,
                          const bool* nulls, const ItemPointerData& place, index::Letters& seen) {
  const int column = text_column(relation);
  std::optional<Bytes> text;
  Bytes stored;
  index::Tenant tenant = 0;
  call_postgres([&] {
    tenant = tenant_of(relation, values, nulls);
    if (!nulls[column]) text = unless_too_long(values[column]);
    if (text) stored = as_stored(features.kind(), *text);
  });
  if (!text)
    return {.size = nulls[column] ? index::kNullSize : index::kTooLongSize,
            .row = row_of(place),
            .tenant = tenant};
  if (features.kind() == index::Kind::kTrigrams) add_letters(seen, *text);
  index::Posting posting = features.posting(stored, row_of(place));
  posting.tenant = tenant;
  return posting;
}

double for_table_postings(Relation table, Relation relation, IndexInfo* info, TableScanDesc scan,
                          index::Features& features, index::Letters& seen,
                          Callback<const index::Posting&> use) {
  struct State {
    index::Features& features;
    index::Letters& seen;
    Callback<const index::Posting&> use;
    MemoryContext for_row;
  };
  const IndexBuildCallback on_row = [](Relation own, ItemPointer place, Datum* values, bool* nulls,
                                       bool /*is_alive*/, void* given) {
    const State& state = *static_cast<State*>(given);
    MemoryContext outer = MemoryContextSwitchTo(state.for_row);
    call_cpp(
        [&] { state.use(posting_of(own, state.features, values, nulls, *place, state.seen)); });
    MemoryContextSwitchTo(outer);
    MemoryContextReset(state.for_row);
  };
  double rows = 0;
  call_postgres([&] {
    State state{features, seen, use,
                AllocSetContextCreate(CurrentMemoryContext, "fuzzy row", ALLOCSET_DEFAULT_SIZES)};
    const bool is_build = scan == nullptr || scan->rs_parallel != nullptr;
    rows = table_index_build_scan(table, relation, info, true, is_build && !IsParallelWorker(),
                                  on_row, &state, scan);
    MemoryContextDelete(state.for_row);
  });
  return rows;
}

}  // namespace pgk::postgres::fuzzy
