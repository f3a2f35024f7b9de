// What the planner tells the executor about a Fuzzy Join. README.md, beside this, has the method.
#pragma once

#include <array>

#include "postgres/scores/bound.h"
#include "postgres/scores/failures.h"
#include "postgres/scores/sides.h"

namespace pgk::postgres::join {

constexpr const char* kNodeName = "Fuzzy Join";

// How many of the join's rows the query is likely to read.
enum class Demand { kEveryRow, kCursor, kLimit };

// The children are the two sides, and perhaps PostgreSQL's own nested loop.
constexpr int kNestedLoop = 2;

struct SidePlan {
  List* filter;          // conditions on this side alone; a row that fails them is in no pair
  List* keys;            // its side of each equality
  List* hash_functions;  // one for each key
  List* collations;
  bool is_filter_costly;  // so a nested loop would test it after a cutoff
  Guard guard;            // for these and its text; none if all rows are needed anyway
};

struct SearchPlan {
  // With their texts in the order of the sides. Several are a record's fields. With none, all pairs
  // of a block are tried.
  std::span<Term> terms;
  BoundPlan bound;
  // Of a branch: the join's keys and its own, and its own filters.
  std::array<SidePlan, 2> sides;

  List* texts(SideIndex side) const {
    List* all = NIL;
    for (const Term& term : terms) all = lappend(all, term.texts[side]);
    return all;
  }
  bool reads_elements(SideIndex side) const {
    return terms.size() == 1 && terms[0].reads_elements(side);
  }
};

KeyOrder key_order_of(const SortGroupClause& clause);

// Who wants only the best pairs.
enum class Scope {
  kLateral,
  kScalar,  // a subquery in the select list
  // For these two, more pairs than the best do no harm, since an operator above picks those again.
  kEachRow,
  kOverall,
};

// How the search helps with the first sort key.
enum class SearchOrder {
  kNone,
  kByScore,  // the key is its first score
  kByBound,
};

// Expressions read the scan tuple: the outer columns, the inner columns, the scores, and then the
// outputs. Conditions stand in the order in which they apply.
struct JoinPlan {
  JoinType type;
  List* gate;  // conditions on no row; if they fail, the result is empty
  std::array<SidePlan, 2> sides;

  // Each pair that meets the conditions is found by one of these at least. Unless they are
  // branches, there is only one, and it finds none twice.
  std::span<SearchPlan> searches;
  bool has_branches;
  // For each expression that shows the only term's score: its function's number and OID, and its
  // arguments.
  List* functions;
  List* function_oids;
  List* arguments;
  // A last score may be any expression. See set_computed() for these two.
  Node* computed_shell;
  List* computed_parts;

  List* pair_filter;     // conditions on a pair that do not need its score, the equalities too
  List* cutoffs;         // conditions that hold for all scores from some score up
  List* score_filter;    // other conditions that need the score, or that come after it
  bool has_rejections;   // whether the filters may reject more than a collision of hashes
  bool has_null_scores;  // whether a pair whose score is NULL takes part

  // If only the best pairs are wanted.
  Scope scope;
  SearchOrder ordering;
  List* sort_keys;
  List* sort_clauses;
  bool is_presorted;    // the inner rows are put in the order of the further keys,
  List* order_columns;  // which are these columns of theirs
  Node* limit;
  Node* offset;
  bool with_ties;
  bool has_overall_ties;  // whether pairs that tie in the first key may all be needed
  List* outputs;          // the subquery's columns that are used
  List* output_filter;    // conditions on the rows within the limit

  Demand demand;
  int least_outer_rows;  // that a LIMIT needs, as far as is known
  bool keeps_outer_order;
  bool is_repeatable;  // the same parameters give the same rows
  bool splits_inner;   // among the processes of a parallel join; or else one reads it all

  List* loop_columns;          // for each of the nested loop's, its place in the scan tuple
  bool loop_scans_everything;  // so its cost is a fair guess at its time
  bool is_raced;               // if not, any loop is only for after a concurrent update

  bool is_ranked() const { return sort_keys != NIL; }
  bool is_subquery() const {
    return is_ranked() && (scope == Scope::kLateral || scope == Scope::kScalar);
  }
  int score_count() const { return list_length(functions) + (computed_shell != nullptr ? 1 : 0); }
  // Whether the search may have to list far more pairs than are kept.
  bool may_search_slowly() const;
  bool has_nulls_first() const { return is_ranked() && key_order().has_nulls_first; }
  KeyOrder key_order() const;
  bool keeps_unmatched(SideIndex side) const {
    return side == kOuter ? type == JOIN_LEFT || type == JOIN_ANTI : type == JOIN_RIGHT;
  }
  // Whether one match decides an outer row.
  bool tests_existence() const { return type == JOIN_SEMI || type == JOIN_ANTI; }
  // Those that the held rows themselves have.
  List* texts(SideIndex side) const { return has_branches ? NIL : searches[0].texts(side); }

  // PostgreSQL resolves an expression that is a column to that column, so its definition is kept as
  // a node without its children, and those.
  void set_computed(Node* expression);
  Node* computed() const;

  // A plan must be made of nodes, so that PostgreSQL can copy it and resolve its columns.
  void store(CustomScan& scan);
  static JoinPlan load(const CustomScan& scan);

 private:
  void each_side(auto&& visit);
  void each_expression(auto&& visit);
  void each_setting(auto&& visit);
};

}  // namespace pgk::postgres::join
