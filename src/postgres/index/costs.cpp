// What a scan would take, going by its times on names.
#include <cmath>

#include "postgres/index/methods.h"
#include "postgres/support/nodes.h"

namespace pgk::postgres::fuzzy {
namespace {

// In units of cpu_operator_cost, which stands for about 20 ns.
constexpr double kToBegin = 1000;
constexpr double kToCountRow = 0.01;
constexpr double kToScoreText = 5;
// Times scale with the length of the texts, and so does the size.
constexpr double kBytesForName = 32;

// Every scan reads some bitmaps of most stripes.
constexpr double kShareOfPagesCounted = 0.02;
constexpr double kScoredForEachFound = 10;

// By the keys of the text, or else by those of the tenant.
double selectivity_of(PlannerInfo* root, const IndexPath* path, bool is_of_text) {
  double share = 1;
  for (const IndexClause* const clause : Items<IndexClause>(path->indexclauses)) {
    if ((clause->indexcol == path->indexinfo->nkeycolumns - 1) != is_of_text) continue;
    // The key was made with its estimate, unless the query itself has it.
    const double known = Items<RestrictInfo>(clause->indexquals)[0]->norm_selec;
    share *= known >= 0 ? known
                        : clauselist_selectivity(root, clause->indexquals, 0, JOIN_INNER, nullptr);
  }
  return share;
}

}  // namespace

void estimate_costs(PlannerInfo* root, IndexPath* path, double loops, Cost* startup, Cost* total,
                    Selectivity* selectivity, double* correlation, double* pages) {
  const IndexOptInfo* const index = path->indexinfo;
  const double of_tenant = selectivity_of(root, path, false);
  const double rows = std::max(index->tuples * of_tenant, 1.0);
  const double own_pages = std::max(index->pages * of_tenant, 1.0);
  const double reaching = selectivity_of(root, path, true);
  const double length =
      std::max(index->pages * double{BLCKSZ} / (index->tuples + 1000) / kBytesForName, 1.0);
  double page_cost = 0;
  get_tablespace_page_costs(index->reltablespace, nullptr, &page_cost);
  const auto cost_of = [&](double scored) {
    *pages = std::min<double>(1 + own_pages * (kShareOfPagesCounted + scored / rows), own_pages);
    const double fetched =
        loops > 1 ? index_pages_fetched(*pages * loops, index->pages, index->pages, root) / loops
                  : *pages;
    return fetched * page_cost +
           cpu_operator_cost * (kToBegin + length * (rows * kToCountRow + scored * kToScoreText));
  };

  const double scored_first = std::sqrt(rows);
  *startup = cost_of(scored_first);
  *total = cost_of(std::min(scored_first + kScoredForEachFound * reaching * rows, rows)) +
           reaching * rows * cpu_index_tuple_cost;
  *selectivity = reaching * std::min(rows / std::max(index->rel->tuples, 1.0), 1.0);
  *correlation = 0;
}

}  // namespace pgk::postgres::fuzzy
