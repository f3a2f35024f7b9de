// Splits a LATERAL subquery in two: a query that does not depend on the outer row, and expressions
// of the outer query over that one's columns.
#pragma once

#include "postgres/support/server.h"

namespace pgk::postgres::join {

// Whether each row that its FROM and WHERE give is one row, until it is sorted.
bool has_plain_rows(const Query* query);

// `SELECT … FROM (SELECT …) AS s`, as one query, if the inner query reads the outer row, or has a
// column that can fail.
Query* merge_subqueries(Query* query);

// One that stands outside the query's joins.
RelOptInfo* add_unjoined_relation(PlannerInfo* root, RangeTblEntry* entry);

class Decorrelation {
 public:
  // Starts from the subquery's FROM alone.
  Decorrelation(PlannerInfo* root, Query* subquery);

  // The number that the new relation will have.
  Relids relids() const { return bms_make_singleton(number_); }

  // An expression of the subquery as one of the outer query, with its constants folded.
  Node* lift(Node* expression);
  // Keeps in the new query those that can stay there, and returns the others, lifted. One that can
  // fail stays only if the subquery's rows `are_all_needed`.
  List* split_conditions(Node* conditions, bool are_all_needed);
  // An expression of the subquery, computed by the new query.
  Var* as_column(Node* expression);
  // Makes plans of the subqueries in a lifted expression, as the outer query's own already are.
  Node* finish(Node* lifted);

  bool reads_outer_row() const;
  // Plans the new query, as an unjoined relation.
  RelOptInfo* add_relation();

 private:
  Node* plan_subqueries(Node* node);
  TargetEntry* column_for(Node* expression);
  Node* refer_to_columns(Node* node, Index depth);

  PlannerInfo* root_;
  Query* query_;
  List* parameters_ = NIL;  // each a subquery, and the parameter that it has become
  int number_;
};

}  // namespace pgk::postgres::join
