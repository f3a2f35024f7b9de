// Tells the side that is searched, the inner one, from the side that asks, which is all else.
#pragma once

#include "postgres/scores/expression.h"

namespace pgk::postgres {

// The outer side gives the queries, and the inner side the targets.
enum SideIndex { kOuter, kInner };

// A hashable, strict equality of the two sides, in their order.
struct Equality {
  std::array<Node*, 2> operands;
  std::array<Oid, 2> hash_functions;
  Oid collation;
};

class Sides {
 public:
  // For an index, what asks may also be a constant or a parameter.
  enum Asker { kRow, kAnything };
  Sides(PlannerInfo* root, Relids inner, Asker asker = kRow)
      : root_(root), inner_(inner), asker_(asker) {}

  PlannerInfo* root() const { return root_; }
  Relids inner() const { return inner_; }
  Asker asker() const { return asker_; }
  // None if it reads both sides, or is volatile. One that reads neither is outer under kAnything.
  std::optional<SideIndex> of(Node* expression) const;
  // The term with its texts in the order of the sides, if they can be searched by it.
  std::optional<Term> searched(Term term) const;
  std::optional<Equality> as_equality(Node* clause) const;

 private:
  std::optional<int> outer_position(const std::array<Node*, 2>& operands) const;

  PlannerInfo* root_;
  Relids inner_;
  Asker asker_;
};

// The share of all pairs of their rows that meet these conditions, by PostgreSQL's estimates.
double selectivity_between(const Sides& sides, List* conditions);

}  // namespace pgk::postgres
