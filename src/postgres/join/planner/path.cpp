#include "postgres/join/planner/path.h"

#include "postgres/join/executor/node.h"
#include "postgres/join/planner/plan.h"
#include "postgres/support/border.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::join {
namespace {

constexpr CustomPathMethods kPathMethods{.CustomName = kNodeName,
                                         .PlanCustomPath = at_border<make_plan>};

}  // namespace

// It is not parallel safe, or each worker would prepare the targets again. parallel.h has those
// that are.
CustomPath* make_path(RelOptInfo* join, Path* outer, const Candidate& candidate) {
  const CustomPath custom{.path = {.type = T_CustomPath,
                                   .pathtype = T_CustomScan,
                                   .parent = join,
                                   .pathtarget = join->reltarget,
                                   .rows = join->rows},
                          .flags = kCustomPathProjects,
                          .custom_paths = list_of(outer, candidate.inner->cheapest_total_path),
                          .methods = &kPathMethods};
  return &create<FuzzyJoinPath>(custom, candidate, list_copy(join->reltarget->exprs))->custom;
}

}  // namespace pgk::postgres::join
