#include "postgres/index/wanted.h"

#include "postgres/index/columns.h"
#include "postgres/index/postings.h"

namespace pgk::postgres::fuzzy {
namespace {

// None if the index cannot score by this key: the call gives NULL for every row, or the probe is
// too long.
std::optional<Wanted> scored_by(const Key& key, index::Kind kind) {
  if (key.has_null_argument()) return std::nullopt;
  const measures::Formula formula = key.formula();
  const std::optional<Bytes> text = stored_text(kind, key.probe());
  if (!text || index::kind_serving(formula) != kind) return std::nullopt;
  return Wanted{formula,
                *text,
                {.cutoff = measures::traits_of(formula).lowest_score,
                 .puts_too_long_first = key.function->takes_any_text()},
                key.function->measure.stretch};
}

Wanted every_row(index::Kind kind) {
  const auto* const any = std::ranges::find(
      measures::kNamedFormulas, kind,
      [](const measures::NamedFormula& named) { return index::kind_serving(named.formula); });
  return {any->formula, {}, {.null_score = index::kNullLastScore}};
}

// False if no score reaches it.
bool add_bound(Wanted& wanted, const Key& key) {
  const std::optional<double> cutoff = least_score(
      measures::traits_of(wanted.formula), [&](double score) { return key.is_reached_by(score); });
  wanted.request.cutoff = cutoff.value_or(0);
  wanted.request.null_score.reset();
  wanted.request.puts_too_long_first |= key.function->takes_any_text();
  return cutoff.has_value();
}

// The keys of the leading columns come first.
struct TenantKeys {
  explicit TenantKeys(IndexScanDesc scan) {
    const int columns = text_column(scan->indexRelation);
    index::Tenant hashes = 0;
    bool has_each_once = true;
    for (; count < scan->numberOfKeys && scan->keyData[count].sk_attno <= columns; ++count) {
      const ScanKeyData& key = scan->keyData[count];
      has_null |= (key.sk_flags & SK_ISNULL) != 0;
      has_each_once &= key.sk_attno == count + 1 && key.sk_strategy == kHasHash;
      hashes = with_hash(hashes, DatumGetUInt32(key.sk_argument));
    }
    if (columns > 0 && count == columns && has_each_once) tenant = hashes;
  }

  int count = 0;
  bool has_null = false;
  std::optional<index::Tenant> tenant;
};

}  // namespace

std::optional<Wanted> read_keys(IndexScanDesc scan, index::Kind kind) {
  if (scan->numberOfOrderBys > 1 ||
      (scan->numberOfOrderBys == 1 &&
       scan->orderByData->sk_attno <= text_column(scan->indexRelation))) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("a fuzzy index cannot order by more than one distance, of its last column"));
  }
  const TenantKeys leading(scan);
  const std::span keys = std::span(scan->keyData, scan->numberOfKeys).subspan(leading.count);
  const bool has_bound = !keys.empty() && keys[0].sk_strategy == kReaches;
  const std::optional<Key> bound = has_bound ? read_key(keys[0]) : std::nullopt;
  if (leading.has_null ||
      (has_bound && (!bound || bound->has_null_argument() || bound->setting.isnull)))
    return std::nullopt;
  const std::optional<Key> order =
      scan->numberOfOrderBys > 0 ? read_key(*scan->orderByData) : std::nullopt;
  const bool orders_any_text =
      order && !order->has_null_argument() && order->function->takes_any_text();

  std::optional<Wanted> wanted = order ? scored_by(*order, kind) : std::nullopt;
  bool uses_bound = false;
  if (wanted) {
    wanted->request.is_ordered = true;
    wanted->request.memory = std::max(work_mem * kKiB, kMiB);
    wanted->request.null_score =
        DatumGetBool(order->setting.value) ? index::kNullFirstScore : index::kNullLastScore;
    uses_bound = bound && bound->has_same_scores(*order);
  } else if (bound && !orders_any_text) {
    wanted = scored_by(*bound, kind);
    uses_bound = wanted.has_value();
  }
  if (!wanted) wanted = every_row(kind);
  if (uses_bound && !add_bound(*wanted, *bound)) return std::nullopt;
  wanted->request.tenant = leading.tenant;
  wanted->has_other_keys =
      keys.size() > (uses_bound ? 1 : 0) || (leading.count > 0 && !leading.tenant);
  if (orders_any_text) wanted->scores_long_texts = order;
  return wanted;
}

}  // namespace pgk::postgres::fuzzy
