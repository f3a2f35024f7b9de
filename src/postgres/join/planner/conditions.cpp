#include "postgres/join/planner/conditions.h"

#include "postgres/join/planner/cover.h"
#include "postgres/join/planner/elements.h"
#include "postgres/scores/estimates.h"

namespace pgk::postgres::join {
namespace {

// A bound is estimated roughly, and a plain cutoff needs no test of its pairs.
constexpr double kClearlyFewer = 0.9;

const Term& term_of(const Candidate& candidate) { return candidate.plan.searches[0].terms[0]; }

void add_score_column(Candidate& candidate, const ScoreExpression& score) {
  if (list_member(candidate.score_columns, score.sql)) return;
  JoinPlan& plan = candidate.plan;
  candidate.score_columns = lappend(candidate.score_columns, score.sql);
  plan.functions = lappend_int(plan.functions, score.term.function);
  plan.function_oids = lappend_oid(plan.function_oids, score.oid);
  plan.arguments =
      lappend(plan.arguments,
              list_concat(list_of(score.term.texts[0], score.term.texts[1]), score.term.options));
}

// How the pairs are to be found.
struct Way {
  Cover cover;
  std::optional<ScoreExpression> first_score;  // if the search is to fill in score columns
};

Way by_score(const Term& searched, const ScoreExpression& score, double cutoff, double share) {
  const Choice choice{{create_each<Term>(1, [&](size_t /*term*/) { return searched; })},
                      {searched.expected_comparison(), cutoff, share}};
  return {{list_of(create<Choice>(choice)), share}, score};
}

class Recognition {
 public:
  Recognition(const Sides& sides, List* conditions) : sides_(sides), conditions_(conditions) {
    for (Node* const clause : Items<Node>(conditions)) {
      if (is_fixed(clause) || sides.of(clause) || !mentions_score(sides.root(), clause) ||
          contain_volatile_functions(clause))
        continue;
      scored_ = lappend(scored_, clause);
      const std::optional<Cutoff> cutoff = as_cutoff(clause);
      is_plain_ = is_plain_ && cutoff && is_exact(cutoff->score);
    }
  }

  // By the cutoff that leaves the fewest pairs, unless other conditions leave fewer.
  std::optional<Way> for_conditions() const {
    const std::optional<Way> plain = best_cutoff(nullptr);
    const std::optional<Cover> cover = is_plain_ ? std::nullopt : cover_condition(sides_, scored_);
    const bool is_better = cover && (!plain || cover->share < plain->cover.share * kClearlyFewer);
    return is_better ? with_columns(*cover) : plain;
  }

  std::optional<Way> for_order(Node* key, KeyOrder order) const {
    const std::optional<ScoreExpression> score = as_plain_key(key, order);
    const std::optional<Cover> cover =
        score && is_plain_ ? std::nullopt : cover_order(sides_, scored_, key, order);
    if (!score) return cover ? std::optional(with_columns(*cover)) : std::nullopt;
    const Term searched = sides_.searched(score->term).value_or(score->term);
    Way way = best_cutoff(&searched).value_or(by_score(
        searched, *score, searched.expected_comparison().measure().traits().lowest_score, 1));
    if (cover && cover->share < way.cover.share * kClearlyFewer) way.cover = *cover;
    way.first_score = score;
    return way;
  }

  std::optional<ScoreExpression> as_plain_key(Node* key, KeyOrder order) const {
    const std::optional<ScoreExpression> score = as_score(key);
    return score && is_exact(*score) && order.is_ascending == score->function().is_distance()
               ? score
               : std::nullopt;
  }

  Candidate make(const Way& way) const {
    const Items<Choice> choices(way.cover.choices);
    Candidate candidate{.plan = {.searches = create_each<SearchPlan>(
                                     choices.size(), [&](size_t i) { return choices[i]->search; }),
                                 .has_branches = way.cover.has_branches(),
                                 .has_null_scores = true},
                        .prospects = create_each<Prospect>(
                            choices.size(), [&](size_t i) { return choices[i]->prospect; })};
    if (way.first_score) add_score_column(candidate, *way.first_score);
    for (Node* const clause : Items<Node>(conditions_)) place(candidate, clause);
    if (candidate.plan.has_branches) share_keys(candidate.plan);
    return candidate;
  }

 private:
  bool is_exact(const ScoreExpression& score) const {
    return !score.term.is_only_bounded() && sides_.searched(score.term);
  }

  // On this term, or on any.
  std::optional<Way> best_cutoff(const Term* term) const {
    std::optional<Way> best;
    for (Node* const clause : Items<Node>(scored_)) {
      const std::optional<Cutoff> cutoff = as_cutoff(clause);
      const std::optional<Term> searched =
          cutoff ? sides_.searched(cutoff->score.term) : std::nullopt;
      if (!cutoff || !searched || searched->is_only_bounded() ||
          (term != nullptr && !searched->is_like(*term)))
        continue;
      const double least = expected_least_score(sides_.root(), *cutoff);
      const double share = searched->expected_comparison().measure().share_reaching(least);
      if (!best || share < best->cover.share)
        best = by_score(term != nullptr ? *term : *searched, cutoff->score, least, share);
    }
    return best;
  }

  // A column is computed before the conditions, which must not make an error of what a CASE avoids.
  Way with_columns(const Cover& cover) const {
    Way way{cover};
    const std::span<Term> terms = Items<Choice>(cover.choices)[0]->search.terms;
    if (cover.has_branches() || terms.size() != 1 || terms[0].is_only_bounded()) return way;
    for (Node* const clause : Items<Node>(scored_)) {
      has_score(clause, [&](const ScoreExpression& score) {
        if (score.term.function == terms[0].function && score.term.is_like(terms[0]) &&
            !score.function().has_ceiling && always_evaluates(clause, as_node(score.sql))) {
          way.first_score = score;
        }
        return way.first_score.has_value();
      });
    }
    return way;
  }

  void place(Candidate& candidate, Node* clause) const {
    JoinPlan& plan = candidate.plan;
    const auto add_to = [&](List*& filter) { filter = lappend(filter, clause); };
    if (const std::optional<Cutoff> cutoff = add_cutoff(candidate, clause)) {
      plan.has_null_scores = false;
      add_to(candidate.covered);
      if (!cutoff->is_weaker) return;
    }
    if (is_fixed(clause)) {
      add_to(plan.sides[kOuter].filter);
    } else if (const std::optional<SideIndex> side = sides_.of(clause);
               side && !(contain_subplans(clause) && can_fail(clause))) {
      add_to(plan.sides[*side].filter);
    } else if (const std::optional<Equality> equality = sides_.as_equality(clause)) {
      add_key(plan.sides, *equality);
      add_to(candidate.equalities);
      add_to(plan.pair_filter);  // blocks are told apart only by a hash
    } else {
      const bool is_covered = (plan.has_branches || plan.searches[0].bound.steps != NIL) &&
                              list_member_ptr(scored_, clause);
      if (is_covered) add_to(candidate.covered);
      const auto is_shown = [&](const ScoreExpression& score) {
        return plan.functions != NIL && score.term.is_like(term_of(candidate));
      };
      add_to(is_covered || has_score(clause, is_shown) ? plan.score_filter : plan.pair_filter);
      add_score_columns(candidate, clause);
      plan.has_rejections = true;
    }
  }

  static void share_keys(JoinPlan& plan) {
    for (SearchPlan& search : plan.searches) {
      for (const SideIndex index : {kOuter, kInner}) {
        const SidePlan& common = plan.sides[index];
        SidePlan& own = search.sides[index];
        own.keys = list_concat_copy(common.keys, own.keys);
        own.hash_functions = list_concat_copy(common.hash_functions, own.hash_functions);
        own.collations = list_concat_copy(common.collations, own.collations);
      }
    }
  }

  const Sides& sides_;
  List* const conditions_;
  List* scored_ = NIL;    // those on a pair that have a score
  bool is_plain_ = true;  // whether all of those are cutoffs
};

// By the order, a row tries pairs until one meets the conditions. By those, it tries all that do.
bool prefers_order(const Way& by_order, const Way& by_conditions, double inner_rows) {
  constexpr double kMuchFewer = 10;
  const double share = by_conditions.cover.share;
  return by_order.cover.share <= kMuchFewer * share || share * share * inner_rows >= 1;
}

}  // namespace

std::optional<Candidate> make_candidate(const Sides& sides, List* conditions) {
  const Recognition recognition(sides, conditions);
  const std::optional<Way> way = recognition.for_conditions();
  return way ? std::optional(recognition.make(*way)) : std::nullopt;
}

std::optional<Candidate> make_candidate(const Sides& sides, List* conditions, List* sort_keys,
                                        List* sort_clauses, double inner_rows) {
  const Recognition recognition(sides, conditions);
  Node* const key = Items<Node>(sort_keys)[0];
  const SortGroupClause& clause = *Items<SortGroupClause>(sort_clauses)[0];
  const bool is_number = is_ascending(clause.sortop).has_value() && number_of(exprType(key));
  const std::optional<Way> by_order =
      is_number && has_score(key) ? recognition.for_order(key, key_order_of(clause)) : std::nullopt;
  const std::optional<Way> by_conditions = recognition.for_conditions();
  const bool is_by_order =
      by_order && (!by_conditions || prefers_order(*by_order, *by_conditions, inner_rows));
  const std::optional<Way>& way = is_by_order ? by_order : by_conditions;
  if (!way) return std::nullopt;

  Candidate candidate = recognition.make(*way);
  JoinPlan& plan = candidate.plan;
  plan.sort_keys = sort_keys;
  plan.sort_clauses = sort_clauses;
  if (!is_by_order) return candidate;
  const std::optional<ScoreExpression> score = recognition.as_plain_key(key, key_order_of(clause));
  plan.ordering = score ? SearchOrder::kByScore : SearchOrder::kByBound;
  return candidate;
}

std::optional<double> estimate_condition(PlannerInfo* root, Node* clause) {
  if (const std::optional<Cutoff> cutoff = as_cutoff(clause)) return selectivity_of(root, *cutoff);
  if (!mentions_score(root, clause)) return std::nullopt;
  const Bitmapset* const read = bms_intersect(pull_varnos(root, clause), root->all_baserels);
  for (int number = -1; (number = bms_next_member(read, number)) >= 0;) {
    if (const auto cover =
            cover_condition(Sides(root, bms_make_singleton(number)), list_of(clause)))
      return with_counterparts(root, clause, cover->share);
  }
  return std::nullopt;
}

void add_score_columns(Candidate& candidate, void* expression) {
  if (candidate.plan.functions == NIL) return;
  const Term& term = term_of(candidate);
  has_score(expression, [&](const ScoreExpression& score) {
    if (score.term.is_like(term) && !score.function().has_ceiling &&
        score.function().longest_text >= score_function(term.function).longest_text) {
      add_score_column(candidate, score);
    }
    return false;
  });
}

std::optional<Cutoff> add_cutoff(Candidate& candidate, Node* clause) {
  const std::optional<Cutoff> cutoff =
      candidate.plan.functions == NIL ? std::nullopt : as_cutoff(clause);
  if (!cutoff || !cutoff->score.term.is_like(term_of(candidate)) ||
      !is_fixed(as_node(cutoff->score.term.options)))
    return std::nullopt;
  add_score_column(candidate, cutoff->score);
  candidate.plan.cutoffs = lappend(candidate.plan.cutoffs, cutoff->clause);
  return cutoff;
}

}  // namespace pgk::postgres::join
