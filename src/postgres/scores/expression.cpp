#include "postgres/scores/expression.h"

#include "postgres/support/nodes.h"
#include "postgres/values/records.h"
#include "postgres/values/row_records.h"
#include "postgres/values/texts.h"

namespace pgk::postgres {
namespace {

const Const* known(const List* options, int position) {
  const auto* const constant = PGK_AS(Const, list_nth(options, position));
  return constant == nullptr || constant->constisnull ? nullptr : constant;
}

bool has_unit_costs(const ScoreExpression& score) {
  constexpr int kCosts = 3;
  for (int i = 0; score.function().symbol.ends_with("with_costs") && i < kCosts; ++i) {
    const Const* const cost = known(score.term.options, i);
    if (cost == nullptr || DatumGetInt32(cost->constvalue) != 1) return false;
  }
  return true;
}

// Other functions have these too.
bool are_jaro_winklers_defaults(const Term& term) {
  if (term.measure().formula != measures::Formula(jaro_winkler::Formula())) return false;
  const Const* const weight = known(term.options, 0);
  const Const* const variant = known(term.options, 1);
  return weight != nullptr && variant != nullptr &&
         DatumGetFloat8(weight->constvalue) == jaro_winkler::Formula().prefix_weight &&
         view_of(DatumGetTextPP(variant->constvalue)) == "standard";
}

// Those that change the score.
List* measure_options(const Term& term) {
  const bool reads_them = !term.measure().formula || term.measure().read_options != nullptr;
  return reads_them && !are_jaro_winklers_defaults(term) ? term.options : NIL;
}

// 0 if the expression does not show it.
size_t visible_field_count(Node* record) {
  while (const auto* const cast = PGK_AS(ArrayCoerceExpr, record)) record = as_node(cast->arg);
  if (const auto* const listed = PGK_AS(ArrayExpr, record)) return list_length(listed->elements);
  const auto* const constant = PGK_AS(Const, record);
  return constant == nullptr || constant->constisnull ? 0
                                                      : Record(constant->constvalue).field_count();
}

record::Rules expected_rules(const Term& term) {
  constexpr size_t kUsualFields = 3;
  const int count = list_length(term.options);
  auto* const constants =
      static_cast<FunctionCallInfo>(palloc0(SizeForFunctionCallInfo(2 + count)));
  for (int i = 0; i < count; ++i) {
    const Const* const constant = known(term.options, i);
    constants->args[2 + i] = {constant == nullptr ? 0 : constant->constvalue, constant == nullptr};
  }
  const size_t field_count =
      std::max({field_count_of_options(constants).value_or(0), visible_field_count(term.texts[0]),
                visible_field_count(term.texts[1])});
  return guess_rules(constants, field_count > 0 ? field_count : kUsualFields);
}

}  // namespace

measures::Comparison Term::expected_comparison() const {
  if (measure().takes_rows) return {usual_linkage()};
  if (measure().read_model != nullptr) return {measure().read_model(nullptr)};
  const std::optional<measures::Formula>& formula = measure().formula;
  return {formula ? measures::measure_of(*formula) : record::Measure(expected_rules(*this))};
}

bool Term::may_ask_by(int position) const {
  return position == 0 || expected_comparison().measure().traits().is_symmetric;
}

bool Term::is_like(const Term& other) const {
  const auto has_texts_from = [&](int first) {
    return equal(texts[first], other.texts[0]) && equal(texts[1 - first], other.texts[1]) &&
           may_ask_by(first);
  };
  return measure().formula == other.measure().formula &&
         measure().stretch == other.measure().stretch &&
         measure().read_model == other.measure().read_model &&
         measure().takes_rows == other.measure().takes_rows &&
         (has_texts_from(0) || has_texts_from(1)) &&
         equal(measure_options(*this), measure_options(other));
}

std::optional<ScoreExpression> as_score(Node* node) {
  Oid oid = InvalidOid;
  List* arguments = NIL;
  if (const auto* const function = PGK_AS(FuncExpr, node)) {
    oid = function->funcid;
    arguments = function->args;
  } else if (auto* const operation = PGK_AS(OpExpr, node)) {
    set_opfuncid(operation);
    oid = operation->opfuncid;
    arguments = operation->args;
  }
  const std::optional<int> function =
      list_length(arguments) < 2 ? std::nullopt : find_function(oid);
  if (!function) return std::nullopt;
  const Items<Node> texts(arguments);
  const int first = score_function(*function).has_needle_second ? 1 : 0;
  const ScoreExpression score{
      reinterpret_cast<Expr*>(node),
      oid,
      {*function, {texts[first], texts[1 - first]}, list_copy_tail(arguments, 2)}};
  return has_unit_costs(score) ? std::optional(score) : std::nullopt;
}

}  // namespace pgk::postgres
