// What the planner tells the executor about a Fuzzy Join. README.md, beside this, has the method.
#pragma once

#include <array>

#include "postgres/scores/expression.h"

namespace pgk::postgres::join {

constexpr const char* kNodeName = "Fuzzy Join";

// The outer side gives the queries, and the inner side the targets.
enum SideIndex { kOuter, kInner };

// What it takes to go on after an expression has failed on a row.
enum class Guard { kNone, kCatch, kSubtransaction };

// How many of the join's rows the query is likely to read.
enum class Demand { kEveryRow, kCursor, kLimit };

// The children are the two sides, and perhaps PostgreSQL's own nested loop.
constexpr int kNestedLoop = 2;

struct SidePlan {
  List* filter;           // conditions on this side alone; a row that fails them is in no pair
  List* keys;             // its side of each equality
  List* hash_functions;   // one for each key
  bool is_filter_costly;  // so a nested loop would test it after a cutoff
  Guard guard;            // for these and its text; none if all rows are needed anyway
};

// Expressions read the scan tuple: the outer columns, the inner columns, the scores, and then the
// outputs. Conditions stand in the order in which they apply.
struct JoinPlan {
  JoinType type;
  List* gate;  // conditions on no row; if they fail, the result is empty
  std::array<SidePlan, 2> sides;
  List* key_collations;

  // What the search bounds. Its texts are in the order of the sides.
  Term term;
  // For each expression that shows its score: its function's number and OID, and its arguments.
  List* functions;
  List* function_oids;
  List* arguments;

  List* pair_filter;     // conditions on a pair that do not need its score, the equalities too
  List* cutoffs;         // conditions that hold for all scores from some score up
  List* score_filter;    // other conditions that need the score, or that come after it
  bool has_rejections;   // whether the filters may reject more than a collision of hashes
  bool has_null_scores;  // whether a pair whose score is NULL takes part

  // The rest of a LATERAL subquery. The first sort key is the first score.
  List* sort_keys;
  List* sort_clauses;
  bool is_presorted;  // the inner rows come in the order of the further keys
  Node* limit;
  Node* offset;
  bool with_ties;
  List* outputs;        // the subquery's columns that are used
  List* output_filter;  // conditions on the rows within the limit

  Demand demand;
  int least_outer_rows;  // that a LIMIT needs, as far as is known
  bool keeps_outer_order;
  bool is_repeatable;  // the same parameters give the same rows

  List* loop_columns;          // for each of the nested loop's, its place in the scan tuple
  bool loop_scans_everything;  // so its cost is a fair guess at its time

  bool is_ranked() const { return sort_keys != NIL; }
  // Whether the search may have to list far more pairs than are kept.
  bool may_search_slowly() const { return has_rejections || (is_ranked() && !is_presorted); }
  bool has_nulls_first() const {
    return static_cast<SortGroupClause*>(linitial(sort_clauses))->nulls_first;
  }
  bool keeps_unmatched(SideIndex side) const {
    return side == kOuter ? type == JOIN_LEFT || type == JOIN_ANTI : type == JOIN_RIGHT;
  }
  // Whether one match decides an outer row.
  bool tests_existence() const { return type == JOIN_SEMI || type == JOIN_ANTI; }
  Expr* text(SideIndex side) const { return reinterpret_cast<Expr*>(term.texts[side]); }

  // A plan must be made of nodes, so that PostgreSQL can copy it and resolve its columns.
  void store(CustomScan& scan);
  static JoinPlan load(const CustomScan& scan);

 private:
  void each_expression(auto&& visit);
  void each_setting(auto&& visit);
};

}  // namespace pgk::postgres::join
