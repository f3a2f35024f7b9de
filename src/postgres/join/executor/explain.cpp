#include "postgres/join/executor/explain.h"

namespace pgk::postgres::join {
namespace {

const char* name_of(JoinType type) {
  switch (type) {
    case JOIN_LEFT:
      return "Left";
    case JOIN_RIGHT:
      return "Right";
    case JOIN_SEMI:
      return "Semi";
    case JOIN_ANTI:
      return "Anti";
    default:
      return "Inner";
  }
}

// A LATERAL join's inner columns belong to a subquery of our making, which has no name in EXPLAIN.
// As references into the inner plan, they are shown with the names of their own tables.
Node* with_inner_references(Node* node, const CustomScan& scan) {
  const Items<Plan> inputs(scan.custom_plans);
  int column = list_length(inputs[kOuter]->targetlist);
  for (TargetEntry* const inner : Items<TargetEntry>(inputs[kInner]->targetlist)) {
    if (equal(node, Items<TargetEntry>(scan.custom_scan_tlist)[column++]->expr))
      return as_node(makeVarFromTargetEntry(INNER_VAR, inner));
  }
  return map_children(node, [&](Node* child) { return with_inner_references(child, scan); });
}

class Explainer {
 public:
  Explainer(const JoinPlan& plan, CustomScan& scan, List* ancestors, ExplainState* output)
      : columns_(scan.custom_scan_tlist), output_(output) {
    if (plan.is_subquery())
      columns_ = reinterpret_cast<List*>(with_inner_references(as_node(columns_), scan));
    // A copy of the node would not do: PostgreSQL finds a nested loop's parameters by its address.
    const CustomScan original = scan;
    scan.custom_scan_tlist = columns_;
    scan.scan.plan.righttree = Items<Plan>(scan.custom_plans)[kInner];
    context_ = set_deparse_context_plan(output->deparse_cxt, &scan.scan.plan, ancestors);
    scan = original;
  }

  char* text_of(void* expression) const {
    return deparse_expression(as_node(expression), context_, true, false);
  }

  void show(const char* label, void* expression) const {
    if (expression != nullptr) ExplainPropertyText(label, text_of(expression), output_);
  }

  void show_conditions(const char* label, List* conditions) const {
    if (conditions != NIL) show(label, make_ands_explicit(conditions));
  }

  void show_plan(const JoinPlan& plan) const {
    ExplainPropertyText("Join Type", name_of(plan.type), output_);
    const int score = list_length(columns_) - list_length(plan.outputs) - plan.score_count();
    if (plan.functions != NIL) show("Measure", Items<TargetEntry>(columns_)[score]->expr);
    if (plan.functions == NIL) show_searches(plan);
    show_cutoffs(plan.cutoffs, score);
    if (List* const blocks = equalities_of(plan.sides, 0))
      ExplainPropertyList("Blocks", blocks, output_);
    show_conditions("One-Time Filter", plan.gate);
    show_conditions("Outer Filter", plan.sides[kOuter].filter);
    show_conditions("Inner Filter", plan.sides[kInner].filter);
    if (plan.has_rejections)
      show_conditions("Pair Filter", list_concat_copy(plan.pair_filter, plan.score_filter));
    if (!plan.is_ranked()) return;
    ExplainPropertyText(
        "Best",
        psprintf("%s%s%s", count_of(plan.limit), plan.scope == Scope::kOverall ? " overall" : "",
                 plan.with_ties ? ", with ties" : ""),
        output_);
    if (plan.ordering != SearchOrder::kByScore) show("Order", linitial(plan.sort_keys));
    if (plan.offset != nullptr) ExplainPropertyText("Offset", count_of(plan.offset), output_);
    show("Tie Breakers", list_copy_tail(plan.sort_keys, 1));
    show_conditions("Join Filter", plan.output_filter);
  }

 private:
  const char* count_of(Node* count) const {
    const auto* const constant = PGK_AS(Const, count);
    if (constant == nullptr) return text_of(count);
    return constant->constisnull ? "all"
                                 : psprintf(INT64_FORMAT, DatumGetInt64(constant->constvalue));
  }

  void show_cutoffs(List* cutoffs, int score_column) const {
    List* texts = NIL;
    for (Node* const cutoff : Items<Node>(cutoffs)) {
      const auto* const comparison = PGK_AS(OpExpr, cutoff);
      const auto operand = [&](int i) {
        void* const node = list_nth(comparison->args, i);
        const auto* const column = PGK_AS(Var, node);
        return column != nullptr && column->varattno == score_column + 1 ? "score" : text_of(node);
      };
      texts = lappend(
          texts, comparison == nullptr
                     ? text_of(cutoff)
                     : psprintf("%s %s %s", operand(0), get_opname(comparison->opno), operand(1)));
    }
    if (texts != NIL) ExplainPropertyList("Cutoff", texts, output_);
  }

  List* equalities_of(const std::array<SidePlan, 2>& sides, int first) const {
    List* texts = NIL;
    for (int i = first; i < list_length(sides[kOuter].keys); ++i) {
      texts = lappend(texts, psprintf("%s = %s", text_of(list_nth(sides[kOuter].keys, i)),
                                      text_of(list_nth(sides[kInner].keys, i))));
    }
    return texts;
  }

  char* describe(const Term& term) const {
    std::string_view name = score_function(term.function).symbol;
    if (constexpr std::string_view kOurs = "pg_kernels_"; name.starts_with(kOurs))
      name.remove_prefix(kOurs.size());
    return psprintf("%.*s(%s, %s)", static_cast<int>(name.size()), name.data(),
                    text_of(term.texts[term.is_mirrored ? kInner : kOuter]),
                    text_of(term.texts[term.is_mirrored ? kOuter : kInner]));
  }

  void show_searches(const JoinPlan& plan) const {
    List* searches = NIL;
    for (const SearchPlan& search : plan.searches) {
      char* text = nullptr;
      const auto add = [&](const char* between, char* part) {
        text = text == nullptr ? part : psprintf("%s%s%s", text, between, part);
      };
      for (const Term& term : search.terms) add(" + ", describe(term));
      for (char* const equality :
           Items<char>(equalities_of(search.sides, list_length(plan.sides[kOuter].keys))))
        add(" where ", equality);
      for (const SidePlan& side : search.sides) {
        for (Node* const condition : Items<Node>(side.filter)) add(" where ", text_of(condition));
      }
      searches = lappend(searches, text != nullptr ? text : pstrdup("all pairs"));
    }
    ExplainPropertyList("Measures", searches, output_);
  }

  List* columns_;
  List* context_;
  ExplainState* output_;
};

void explain_effort(const search::Effort& effort, ExplainState* output) {
  const uint64 queries = effort.listed_queries + effort.tiled_queries;
  if (queries == 0) return;
  ExplainPropertyText("Search Method",
                      effort.listed_queries == 0 ? "all pairs"
                      : effort.tiled_queries == 0
                          ? "lists"
                          : psprintf("lists for " UINT64_FORMAT " of " UINT64_FORMAT " records",
                                     uint64{effort.listed_queries}, queries),
                      output);
  ExplainPropertyUInteger("Pairs Looked At", nullptr, effort.pairs_met, output);
}

}  // namespace

void explain_join(const Join& join, PlanState* node, List* ancestors, ExplainState* output) {
  Explainer(join.plan(), *reinterpret_cast<CustomScan*>(node->plan), ancestors, output)
      .show_plan(join.plan());
  if (!output->analyze) return;
  const SearchTotals totals = join.totals();
  ExplainPropertyText("Device", totals.on_gpu ? "gpu" : "cpu", output);
  explain_effort(totals.effort, output);
  ExplainPropertyUInteger("Pairs Scored", nullptr, totals.pairs_scored, output);
  if (output->timing)
    ExplainPropertyFloat("Kernel Time", "ms", 1000 * totals.kernel_seconds, 3, output);
  ExplainPropertyInteger("Passes", nullptr, totals.passes, output);
  ExplainPropertyInteger("Searches", nullptr, totals.batches, output);
  ExplainPropertyUInteger("Memory Usage", "kB", ceil_div(totals.peak_bytes, kKiB), output);
}

}  // namespace pgk::postgres::join
