#include "postgres/join/planner/rivals.h"

#include "postgres/join/planner/nested_loop.h"
#include "postgres/support/nodes.h"

namespace pgk::postgres::join {
namespace {

// An estimate of fewer rows than this is often far too low.
constexpr double kDoubtfulRows = 1000;
constexpr double kFewRows = 16;
// What PostgreSQL assumes of a table that has never been vacuumed. Any other count is the file's.
constexpr BlockNumber kFewPages = 10;
// With more pairs in the blocks than this for each row, a search beats scoring each of them.
constexpr double kFewPairsPerRow = 4;

bool is_local_table(const RelOptInfo* relation) {
  return relation->reloptkind == RELOPT_BASEREL && relation->rtekind == RTE_RELATION &&
         relation->fdwroutine == nullptr;
}

bool surely_has_few_rows(const PlannerInfo* root, const RelOptInfo* relation) {
  return seems_to_have_few_rows(relation) &&
         (relation->rtekind == RTE_VALUES ||
          (is_local_table(relation) && !root->simple_rte_array[relation->relid]->inh &&
           relation->pages <= kFewPages));
}

// From two indexes, it gives its first rows before it has read either side.
bool starts_at_once(const Path* path) {
  const auto* const merge = PGK_AS(MergePath, path);
  return merge != nullptr && path->parent->consider_startup && merge->outersortkeys == NIL &&
         merge->innersortkeys == NIL;
}

bool gives_way_to_probe(const Pairing& pairing, const Path* probe, bool is_partial) {
  const JoinPlan& plan = pairing.candidate.plan;
  if (plan.is_subquery() && scans_everything(probe)) return true;
  if (pairing.probes == NIL || surely_has_few_rows(pairing.root, pairing.outer)) return false;
  // The node's own loop has one process. That can only matter if the index serves more than the
  // score, for which a search is quicker than any number of workers.
  return !is_partial || (!plan.has_rejections && pairing.candidate.equalities == NIL);
}

bool gives_way(const Pairing& pairing, const Path* path, bool is_partial) {
  const JoinPath* const rival = as_join_path(path);
  if (rival == nullptr || path->param_info != nullptr) return false;
  const RelOptInfo* const first = rival->outerjoinpath->parent;
  if (!IsA(path, NestPath)) {
    return (first == pairing.outer || first == pairing.inner) && has_large_blocks(pairing) &&
           !starts_at_once(path);
  }
  const Path* const second = rival->innerjoinpath;
  return first == pairing.outer &&
         (second->param_info == nullptr || gives_way_to_probe(pairing, second, is_partial));
}

}  // namespace

bool has_large_blocks(const Pairing& pairing) {
  const double outer_rows = std::max(pairing.outer->rows, kDoubtfulRows);
  const double inner_rows = std::max(pairing.candidate.inner->rows, kDoubtfulRows);
  return outer_rows * inner_rows * pairing.in_block > kFewPairsPerRow * (outer_rows + inner_rows);
}

bool surely_has_many_rows(const RelOptInfo* relation) {
  return is_local_table(relation) && relation->baserestrictinfo == NIL &&
         relation->pages > kFewPages;
}

bool seems_to_have_few_rows(const RelOptInfo* relation) { return relation->rows <= kFewRows; }

void remove_rivals(const Pairing& pairing) {
  RelOptInfo* const join = pairing.join;
  for (List** const paths : {&join->pathlist, &join->partial_pathlist}) {
    List* kept = NIL;
    for (Path* const path : Items<Path>(*paths)) {
      if (!gives_way(pairing, path, paths == &join->partial_pathlist)) kept = lappend(kept, path);
    }
    *paths = kept;
  }
}

}  // namespace pgk::postgres::join
