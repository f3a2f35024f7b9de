#include "postgres/index/entries.h"

#include "postgres/values/texts.h"
#include "postgres/values/words.h"

namespace pgk::postgres::fuzzy {

std::optional<Bytes> stored_text(index::Kind kind, Datum value) {
  if (toast_raw_datum_size(value) > VARHDRSZ + kMaxLength * sizeof(Character)) return std::nullopt;
  const Bytes bytes = bytes_of(DatumGetTextPP(value));
  if (is_too_long(bytes)) return std::nullopt;
  if (kind == index::Kind::kCharacters) return bytes;
  GrowingArray<uint8_t> words;
  append_words(bytes, words);
  return words.items();
}

index::Entry entry_of(index::Features& features, NullableDatum value,
                      const ItemPointerData& place) {
  if (value.isnull) return {.size = index::kNullSize, .row = row_of(place)};
  std::optional<Bytes> text;
  call_postgres([&] { text = stored_text(features.kind(), value.value); });
  if (!text) return {.size = index::kTooLongSize, .row = row_of(place)};
  return features.entry(*text, row_of(place));
}

double for_table_entries(Relation table, Relation relation, IndexInfo* info, Snapshot snapshot,
                         index::Features& features, Callback<const index::Entry&> use) {
  struct State {
    index::Features& features;
    Callback<const index::Entry&> use;
    MemoryContext for_row;
  };
  const IndexBuildCallback on_row = [](Relation /*relation*/, ItemPointer place, Datum* values,
                                       bool* nulls, bool /*is_alive*/, void* given) {
    const State& state = *static_cast<State*>(given);
    MemoryContext outer = MemoryContextSwitchTo(state.for_row);
    call_cpp([&] { state.use(entry_of(state.features, {*values, *nulls}, *place)); });
    MemoryContextSwitchTo(outer);
    MemoryContextReset(state.for_row);
  };
  double rows = 0;
  call_postgres([&] {
    State state{features, use,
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
