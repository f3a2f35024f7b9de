// Two relations that a Fuzzy Join could join, one way round.
#pragma once

#include "postgres/join/planner/candidate.h"

namespace pgk::postgres::join {

struct Pairing {
  PlannerInfo* root;
  RelOptInfo* join;
  RelOptInfo* outer;
  RelOptInfo* inner;  // as PostgreSQL knows it; a LATERAL subquery's candidate has another
  JoinType type;
  List* restrictions;

  // Once it is recognised.
  Candidate candidate = {};
  double in_block = 1;  // the share of all pairs that are in one block
  List* probes = NIL;   // see nested_loop.h
};

// Null unless it is one of PostgreSQL's own joins.
inline const JoinPath* as_join_path(const Path* path) {
  const bool is_join = IsA(path, NestPath) || IsA(path, HashPath) || IsA(path, MergePath);
  return is_join ? reinterpret_cast<const JoinPath*>(path) : nullptr;
}

}  // namespace pgk::postgres::join
