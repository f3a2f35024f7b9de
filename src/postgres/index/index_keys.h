// Spells a query's calls and conditions as the keys of one index. keys.h has their form.
#pragma once

#include "index/format.h"
#include "postgres/index/implied.h"

namespace pgk::postgres::fuzzy {

// A key that finds the rows that reach a cutoff.
struct CutoffKey {
  ScoreExpression call;
  RestrictInfo* key;  // with its selectivity
};

class IndexKeys {
 public:
  IndexKeys(PlannerInfo* root, IndexOptInfo* index, index::Kind kind)
      : root_(root),
        index_(index),
        column_(index->nkeycolumns - 1),
        kind_(kind),
        sides_(root, index->rel->relids, Sides::kAnything) {}

  IndexOptInfo* index() const { return index_; }
  const Sides& sides() const { return sides_; }
  // Which of the call's texts is indexed, if the index can search by the call.
  std::optional<int> text_in(const ScoreExpression& call) const;

  // The key finds a little more than the condition, which must still be tested. So `>`, `=` and
  // numbers of other types mean just what they do in SQL.
  std::optional<CutoffKey> for_condition(Node* condition) const;
  CutoffKey for_cutoff(const Implied& implied) const;
  // For an order by falling scores, whose sort key is of this type.
  Expr* for_order(const ScoreExpression& call, Oid type, bool has_nulls_first) const;

  // A path's IndexClauses: for the tenant, if some conditions name it, and then for the key.
  // Without its `condition`, the key stands for itself.
  List* clauses(List* conditions, RestrictInfo* key, RestrictInfo* condition) const;

 private:
  bool is_usable() const;
  Expr* make_row_key(int strategy, const ScoreExpression& call, Node* setting) const;
  CutoffKey make_cutoff_key(const ScoreExpression& call, Node* bound, double share) const;
  Oid operator_of(Oid function) const;
  RestrictInfo* for_equality(int column, RestrictInfo* condition) const;

  PlannerInfo* root_;
  IndexOptInfo* index_;
  int column_;
  index::Kind kind_;
  Sides sides_;
  mutable bool is_known_usable_ = false;
};

}  // namespace pgk::postgres::fuzzy
