// Ordered scans and bitmap scans.
#include "index/search/lasting_search.h"
#include "postgres/index/locale.h"
#include "postgres/index/long_texts.h"
#include "postgres/index/methods.h"
#include "postgres/index/postings.h"
#include "postgres/index/storage.h"
#include "postgres/index/turn.h"
#include "postgres/support/versions.h"
#include "postgres/values/texts.h"

namespace pgk::postgres::fuzzy {
namespace {

// The planner has made sure of the words, but its plan may be older than a change in them.
index::Contents usable_contents(Storage& storage) {
  index::Contents contents(storage, storage.kind());
  require_current(contents.meta().letters);
  return contents;
}

class Lookup {
 public:
  Lookup(IndexScanDesc scan, index::Kind kind, const Wanted& wanted, bool may_repeat)
      : wanted_(wanted),
        storage_(scan->indexRelation, kind, scan->xs_snapshot),
        features_(kind, server_encoding()),
        probe_(server_encoding(), pacer_),
        words_(server_encoding(), pacer_),
        question_(ask()),
        search_(storage_, usable_contents(storage_), question_, wanted.request, may_repeat),
        long_texts_(scan, wanted_),
        turn_(turn_of(scan)) {
    if (turn_ != nullptr)
      must_pause_ = [this] { return turn_->is_over = Clock::now() >= turn_->end; };
  }

  // Of the row that next() has just given.
  bool needs_recheck() const { return wanted_.has_other_keys || is_unscored_; }
  void rest() { storage_.rest(); }

  std::optional<ItemPointerData> next() {
    if (must_pause_ && must_pause_()) return std::nullopt;
    const std::optional<index::Hit> hit =
        wanted_.scores_long_texts ? next_with_long_texts() : search_.next(must_pause_);
    if (!hit) return std::nullopt;
    is_unscored_ = wanted_.scores_long_texts || hit->score == index::kTooLongFirstScore;
    if (turn_ != nullptr) {
      ++turn_->rows;
      turn_->last_row = hit->row;
    }
    return place_of(hit->row);
  }

 private:
  index::Question ask() {
    index::Question question(probe_, wanted_.formula, features_, wanted_.text);
    if (wanted_.stretch) question.score_words(words_, *wanted_.stretch);
    return question;
  }

  std::optional<index::Hit> next_with_long_texts() {
    std::optional<index::Hit> due = long_texts_.take_due();
    while (!due) {
      const std::optional<index::Hit> found = search_.next(must_pause_);
      if (!found && turn_ != nullptr && turn_->is_over) break;
      due = long_texts_.merge(found);
      if (!found) break;
    }
    return due;
  }

  Wanted wanted_;
  Storage storage_;
  Pacer pacer_{check_for_interrupts};
  index::Features features_;
  measures::PairScorer probe_;
  trigram::WordScorer words_;
  index::Question question_;
  index::LastingSearch search_;
  LongTexts long_texts_;
  Turn* turn_;
  std::function<bool()> must_pause_;
  bool is_unscored_ = false;
};

struct ScanState {
  MemoryContext context;  // resetting it ends the look-up, also after an error
  bool has_begun;
  Lookup* lookup;  // null if no row can pass
};

ScanState& state_of(IndexScanDesc scan) { return *static_cast<ScanState*>(scan->opaque); }

Lookup* lookup_of(IndexScanDesc scan, bool may_repeat) {
  ScanState& state = state_of(scan);
  if (std::exchange(state.has_begun, true)) return state.lookup;
  // Only such a snapshot keeps a new row from passing for a cleared one.
  const bool is_mvcc = IsMVCCSnapshot(scan->xs_snapshot);
  if (!is_mvcc) elog(ERROR, "a fuzzy index needs an MVCC snapshot");
  count_search(scan);
  const index::Kind kind = kind_of(scan->indexRelation);
  MemoryContext outer = MemoryContextSwitchTo(state.context);
  const std::optional<Wanted> wanted = read_keys(scan, kind);
  auto* const owned = create<Lookup*>();
  at_reset(state.context, [owned] { delete *owned; });
  MemoryContextSwitchTo(outer);
  if (!wanted) return nullptr;
  *owned = state.lookup =
      call_index(scan->indexRelation, [&] { return new Lookup(scan, kind, *wanted, may_repeat); });
  return state.lookup;
}

}  // namespace

IndexScanDesc begin_scan(Relation relation, int key_count, int order_count) {
  IndexScanDesc scan = RelationGetIndexScan(relation, key_count, order_count);
  scan->opaque = create<ScanState>(
      AllocSetContextCreate(CurrentMemoryContext, "fuzzy scan", ALLOCSET_SMALL_SIZES));
  // The order is exact, so the executor has no use for the distances.
  scan->xs_recheckorderby = false;
  scan->xs_orderbyvals = nullptr;
  scan->xs_orderbynulls = nullptr;
  return scan;
}

void restart_scan(IndexScanDesc scan, ScanKey keys, int /*key_count*/, ScanKey orders,
                  int /*order_count*/) {
  ScanState& state = state_of(scan);
  MemoryContextReset(state.context);
  state = {state.context};
  if (keys != nullptr) std::copy_n(keys, scan->numberOfKeys, scan->keyData);
  if (orders != nullptr) std::copy_n(orders, scan->numberOfOrderBys, scan->orderByData);
}

bool next_row(IndexScanDesc scan, ScanDirection /*direction*/) {
  Lookup* const lookup = lookup_of(scan, false);
  if (lookup == nullptr) return false;
  return call_index(scan->indexRelation, [&] {
    const std::optional<ItemPointerData> place = lookup->next();
    lookup->rest();
    if (place) scan->xs_heaptid = *place;
    scan->xs_recheck = lookup->needs_recheck();
    return place.has_value();
  });
}

int64 all_rows(IndexScanDesc scan, TIDBitmap* bitmap) {
  Lookup* const lookup = lookup_of(scan, true);
  if (lookup == nullptr) return 0;
  return call_index(scan->indexRelation, [&] {
    int64 count = 0;
    for (; std::optional<ItemPointerData> place = lookup->next(); ++count)
      call_postgres([&] { tbm_add_tuples(bitmap, &*place, 1, lookup->needs_recheck()); });
    lookup->rest();
    return count;
  });
}

void end_scan(IndexScanDesc scan) {
  MemoryContextDelete(state_of(scan).context);
  pfree(scan->opaque);
}

}  // namespace pgk::postgres::fuzzy
