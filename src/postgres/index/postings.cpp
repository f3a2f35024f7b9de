#include "postgres/index/postings.h"

#include "index/letters.h"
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

index::Posting posting_of(index::Features& features, NullableDatum value,
                          const ItemPointerData& place, index::Letters& seen) {
  if (value.isnull) return {.size = index::kNullSize, .row = row_of(place)};
  std::optional<Bytes> text;
  Bytes stored;
  call_postgres([&] {
    text = unless_too_long(value.value);
    if (text) stored = as_stored(features.kind(), *text);
  });
  if (!text) return {.size = index::kTooLongSize, .row = row_of(place)};
  if (features.kind() == index::Kind::kTrigrams) add_letters(seen, *text);
  return features.posting(stored, row_of(place));
}

double for_table_postings(Relation table, Relation relation, IndexInfo* info, Snapshot snapshot,
                          index::Features& features, index::Letters& seen,
                          Callback<const index::Posting&> use) {
  struct State {
    index::Features& features;
    index::Letters& seen;
    Callback<const index::Posting&> use;
    MemoryContext for_row;
  };
  const IndexBuildCallback on_row = [](Relation /*relation*/, ItemPointer place, Datum* values,
                                       bool* nulls, bool /*is_alive*/, void* given) {
    const State& state = *static_cast<State*>(given);
    MemoryContext outer = MemoryContextSwitchTo(state.for_row);
    call_cpp([&] { state.use(posting_of(state.features, {*values, *nulls}, *place, state.seen)); });
    MemoryContextSwitchTo(outer);
    MemoryContextReset(state.for_row);
  };
  double rows = 0;
  call_postgres([&] {
    State state{features, seen, use,
                AllocSetContextCreate(CurrentMemoryContext, "fuzzy row", ALLOCSET_DEFAULT_SIZES)};
    const bool is_build = snapshot == nullptr;
    TableScanDesc scan =
        is_build ? nullptr : table_beginscan_strat(table, snapshot, 0, nullptr, true, true);
    rows = table_index_build_scan(table, relation, info, true, is_build, on_row, &state, scan);
    MemoryContextDelete(state.for_row);
  });
  return rows;
}

}  // namespace pgk::postgres::fuzzy
