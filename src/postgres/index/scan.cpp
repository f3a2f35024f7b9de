// Ordered scans and bitmap scans.
#include "index/search/lasting_search.h"
#include "postgres/index/keys.h"
#include "postgres/index/locale.h"
#include "postgres/index/methods.h"
#include "postgres/index/postings.h"
#include "postgres/index/storage.h"
#include "postgres/index/turn.h"
#include "postgres/support/versions.h"
#include "postgres/values/texts.h"

namespace pgk::postgres::fuzzy {
namespace {

// What the keys ask for.
struct Wanted {
  measures::Formula formula;
  Bytes text;
  index::Request request;
  bool has_other_keys = false;
};

// None if the index cannot score by this key. The call then gives NULL for every row, or fails.
std::optional<Wanted> scored_by(const Key& key, index::Kind kind) {
  if (key.has_null_argument()) return std::nullopt;
  const measures::Formula formula = key.formula();
  const std::optional<Bytes> text = stored_text(kind, key.probe());
  if (!text || index::kind_serving(formula) != kind) return std::nullopt;
  return Wanted{formula, *text, {.cutoff = measures::traits_of(formula).lowest_score}};
}

Wanted every_row(index::Kind kind) {
  const auto* const any = std::ranges::find(
      measures::kNamedFormulas, kind,
      [](const measures::NamedFormula& named) { return index::kind_serving(named.formula); });
  return {any->formula, {}, {.null_score = index::kNullLastScore}};
}

// False if no score reaches it.
bool add_bound(Wanted& wanted, const Key& key) {
  const double least_closeness = key.least_closeness();
  const std::optional<double> cutoff =
      least_score(measures::traits_of(wanted.formula),
                  [&](double score) { return key.function->closeness(score) >= least_closeness; });
  wanted.request.cutoff = cutoff.value_or(0);
  wanted.request.null_score.reset();
  return cutoff.has_value();
}

// None if no row can pass.
std::optional<Wanted> read_keys(IndexScanDesc scan, index::Kind kind) {
  if (scan->numberOfOrderBys > 1) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("a fuzzy index cannot order by more than one distance"));
  }
  const std::optional<Key> bound = scan->numberOfKeys > 0 ? read_key(*scan->keyData) : std::nullopt;
  if (scan->numberOfKeys > 0 && (!bound || bound->has_null_argument() || bound->setting.isnull))
    return std::nullopt;
  const std::optional<Key> order =
      scan->numberOfOrderBys > 0 ? read_key(*scan->orderByData) : std::nullopt;

  std::optional<Wanted> wanted = order ? scored_by(*order, kind) : std::nullopt;
  bool uses_bound = false;
  if (wanted) {
    wanted->request.is_ordered = true;
    wanted->request.memory = std::max(work_mem * kKiB, kMiB);
    wanted->request.null_score =
        DatumGetBool(order->setting.value) ? index::kNullFirstScore : index::kNullLastScore;
    uses_bound = bound && bound->has_same_scores(*order);
  } else if (bound) {
    wanted = scored_by(*bound, kind);
    uses_bound = wanted.has_value();
  }
  if (!wanted) wanted = every_row(kind);
  if (uses_bound && !add_bound(*wanted, *bound)) return std::nullopt;
  wanted->has_other_keys = scan->numberOfKeys > (uses_bound ? 1 : 0);
  return wanted;
}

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
        question_(probe_, wanted.formula, features_, wanted.text),
        search_(storage_, usable_contents(storage_), question_, wanted.request, may_repeat),
        turn_(turn_of(scan)) {
    if (turn_ != nullptr)
      must_pause_ = [this] { return turn_->is_over = Clock::now() >= turn_->end; };
  }

  bool has_other_keys() const { return wanted_.has_other_keys; }
  void rest() { storage_.rest(); }

  std::optional<ItemPointerData> next() {
    if (must_pause_ && must_pause_()) return std::nullopt;
    const std::optional<index::Hit> hit = search_.next(must_pause_);
    if (!hit) return std::nullopt;
    if (turn_ != nullptr) {
      ++turn_->rows;
      turn_->last_row = hit->row;
    }
    return place_of(hit->row);
  }

 private:
  Wanted wanted_;
  Storage storage_;
  Pacer pacer_{check_for_interrupts};
  index::Features features_;
  measures::PairScorer probe_;
  index::Question question_;
  index::LastingSearch search_;
  Turn* turn_;
  std::function<bool()> must_pause_;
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
  scan->xs_recheck = lookup->has_other_keys();
  return call_index(scan->indexRelation, [&] {
    const std::optional<ItemPointerData> place = lookup->next();
    lookup->rest();
    if (place) scan->xs_heaptid = *place;
    return place.has_value();
  });
}

int64 all_rows(IndexScanDesc scan, TIDBitmap* bitmap) {
  Lookup* const lookup = lookup_of(scan, true);
  if (lookup == nullptr) return 0;
  return call_index(scan->indexRelation, [&] {
    int64 count = 0;
    for (; std::optional<ItemPointerData> place = lookup->next(); ++count)
      call_postgres([&] { tbm_add_tuples(bitmap, &*place, 1, lookup->has_other_keys()); });
    lookup->rest();
    return count;
  });
}

void end_scan(IndexScanDesc scan) {
  MemoryContextDelete(state_of(scan).context);
  pfree(scan->opaque);
}

}  // namespace pgk::postgres::fuzzy
