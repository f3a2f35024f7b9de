// The Fuzzy Join as a path, and the plan that is made of it if it wins.
#pragma once

#include "postgres/join/planner/candidate.h"

namespace pgk::postgres::join {

// Null unless it is one of PostgreSQL's own joins.
inline const JoinPath* as_join_path(const Path* path) {
  const bool is_join = IsA(path, NestPath) || IsA(path, HashPath) || IsA(path, MergePath);
  return is_join ? reinterpret_cast<const JoinPath*>(path) : nullptr;
}

// Without its costs.
CustomPath* make_path(RelOptInfo* join, Path* outer, const Candidate& candidate);

}  // namespace pgk::postgres::join
