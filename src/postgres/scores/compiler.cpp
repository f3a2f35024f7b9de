#include "postgres/scores/compiler.h"

#include "postgres/scores/cutoffs.h"
#include "postgres/scores/failures.h"

namespace pgk::postgres {
namespace {

// Programs are evaluated by recursion, and often.
constexpr size_t kMostSteps = 512;

struct Named {
  std::string_view name;
  Step::Kind kind;
};

// PostgreSQL's own, of numbers. The names of types are their casts.
constexpr auto kFunctions = std::to_array<Named>({{"bool", Step::kCast},
                                                  {"int2", Step::kCast},
                                                  {"int4", Step::kCast},
                                                  {"int8", Step::kCast},
                                                  {"float4", Step::kCast},
                                                  {"float8", Step::kCast},
                                                  {"numeric", Step::kCast},
                                                  {"round", Step::kRound},
                                                  {"trunc", Step::kTruncate},
                                                  {"floor", Step::kFloor},
                                                  {"ceil", Step::kCeil},
                                                  {"ceiling", Step::kCeil},
                                                  {"abs", Step::kAbs},
                                                  {"sqrt", Step::kSqrt},
                                                  {"exp", Step::kExp},
                                                  {"power", Step::kPower},
                                                  {"pow", Step::kPower}});

constexpr auto kOperators = std::to_array<Named>({{"+", Step::kAdd},
                                                  {"-", Step::kSubtract},
                                                  {"*", Step::kMultiply},
                                                  {"/", Step::kDivide},
                                                  {"^", Step::kPower},
                                                  {"<", Step::kLess},
                                                  {">", Step::kLess},
                                                  {"<=", Step::kAtMost},
                                                  {">=", Step::kAtMost},
                                                  {"=", Step::kEqual},
                                                  {"<>", Step::kEqual}});

// In numeric, these three keep a number of digits that is hard to foresee.
std::optional<Step::Kind> kind_named(std::span<const Named> known, std::string_view name,
                                     Number type) {
  const auto found = std::ranges::find(known, name, &Named::name);
  if (found == known.end()) return std::nullopt;
  const bool needs_doubles = found->kind >= Step::kSqrt && found->kind <= Step::kPower;
  return needs_doubles && type != Number::kDouble ? std::nullopt : std::optional(found->kind);
}

bool are_numbers(List* expressions) {
  return std::ranges::all_of(Items<Node>(expressions),
                             [](Node* node) { return number_of(exprType(node)).has_value(); });
}

// Null unless it is the length of a text, in characters.
Node* measured_text(Node* expression) {
  const auto* const call = PGK_AS(FuncExpr, expression);
  constexpr std::array<Oid, 3> kLengths{F_LENGTH_TEXT, F_CHAR_LENGTH_TEXT, F_CHARACTER_LENGTH_TEXT};
  return call != nullptr && std::ranges::count(kLengths, call->funcid) > 0
             ? Items<Node>(call->args)[0]
             : nullptr;
}

Node* hash_as_text(const Equality& equality, SideIndex side) {
  auto* const text = makeNode(CoerceViaIO);
  text->arg =
      &makeFuncExpr(equality.hash_functions[side], INT4OID, list_of(equality.operands[side]),
                    InvalidOid, equality.collation, COERCE_EXPLICIT_CALL)
           ->xpr;
  text->resulttype = TEXTOID;
  text->resultcollid = DEFAULT_COLLATION_OID;
  text->coerceformat = COERCE_EXPLICIT_CAST;
  text->location = -1;
  return as_node(text);
}

}  // namespace

int Compiler::add(Step step) {
  steps_.push_back(step);
  return static_cast<int>(steps_.size()) - 1;
}

int Compiler::add_input(Step::Kind kind, Number type, Node* expression) {
  const auto is_same = [&](const Step& step) {
    return step.reads_input() && equal(list_nth(inputs_, step.number), expression);
  };
  const std::span<Step> steps = steps_.items();
  if (const auto known = std::ranges::find_if(steps, is_same); known != steps.end())
    return add(*known);
  inputs_ = lappend(inputs_, expression);
  return add({.kind = kind, .type = type, .number = list_length(inputs_) - 1});
}

// Of like terms, it keeps the one whose function takes the shortest texts.
int Compiler::add_term(Step step, Term term) {
  const std::optional<Term> searched = sides_.searched(term);
  const KnownTerm found{searched.value_or(term), searched.has_value(),
                        step.kind == Step::kSameHash};
  const std::span<KnownTerm> known = terms_.items();
  const auto like = std::ranges::find_if(known, [&](const KnownTerm& other) {
    return other.is_searchable && found.is_searchable && other.term.is_like(found.term);
  });
  step.number = static_cast<int>(like - known.begin());
  step.may_be_field =
      searched && term.measure().formula && !term.reads_elements() && !term.is_only_bounded() ? 1
                                                                                              : 0;
  if (like == known.end()) {
    terms_.push_back(found);
  } else if (score_function(term.function).longest_text <
             score_function(like->term.function).longest_text) {
    *like = found;
  }
  return add(step);
}

int Compiler::add_chain(Step::Kind kind, Number type, List* operands) {
  if (steps_.size() + 2 * list_length(operands) > kMostSteps) return kNoStep;
  int chain = kNoStep;
  for (Node* const operand : Items<Node>(operands)) {
    const int next = compile(operand);
    chain = chain == kNoStep ? next : add({kind, type, chain, next});
  }
  return chain;
}

// A row's input is evaluated where a nested loop might not, so it must be safe to fail.
int Compiler::compile_input(Node* expression, Number type) {
  if (contain_subplans(expression)) return kNoStep;
  if (is_fixed(expression)) return add_input(Step::kFixed, type, expression);
  const std::optional<SideIndex> side = sides_.of(expression);
  if (!side || guard_for(expression, Guard::kCatch) == Guard::kSubtransaction ||
      has_score(expression, [&](const ScoreExpression& score) {
        return sides_.searched(score.term).has_value();
      })) {
    return kNoStep;
  }
  return add_input(side == kOuter ? Step::kOuter : Step::kInner, type, expression);
}

int Compiler::compile_score(const ScoreExpression& score, Number type) {
  // An index's bound is found as the query is planned, and a threshold may change before it runs.
  if (type == Number::kBoolean && sides_.asker() == Sides::kAnything) return kNoStep;
  if (type == Number::kBoolean) load_threshold(score.oid);
  Term term = score.term;
  if (score.function().has_ceiling) term.options = NIL;
  const int exact = add_term({.kind = Step::kScore, .type = type, .function = term.function}, term);
  if (!score.function().has_ceiling) return exact;
  return add({Step::kCeiling, type, exact, compile(as_node(llast(score.term.options)))});
}

int Compiler::compile_equality(const Equality& equality) {
  return add_term(
      {Step::kSameHash, Number::kBoolean},
      {function_for_equality(), {hash_as_text(equality, kOuter), hash_as_text(equality, kInner)}});
}

int Compiler::compile_operator(const OpExpr& operation, Number type) {
  if (operation.opno >= FirstGenbkiObjectId || !are_numbers(operation.args)) return kNoStep;
  const std::string_view name = get_opname(operation.opno);
  const Items<Node> operands(operation.args);
  if (operands.size() == 1)
    return name == "-" ? add({Step::kNegate, type, compile(operands[0])}) : kNoStep;
  const std::optional<Step::Kind> kind = kind_named(kOperators, name, type);
  if (!kind) return kNoStep;
  Step step{*kind, type, compile(operands[0]), compile(operands[1])};
  if (name.starts_with('>')) std::swap(step.a, step.b);
  return name == "<>" ? add({Step::kNot, type, add(step)}) : add(step);
}

int Compiler::compile_function(const FuncExpr& call, Number type) {
  if (call.funcid >= FirstGenbkiObjectId || call.args == NIL || !are_numbers(call.args))
    return kNoStep;
  const std::optional<Step::Kind> kind = kind_named(kFunctions, get_func_name(call.funcid), type);
  if (!kind) return kNoStep;
  const Items<Node> arguments(call.args);
  const int first = compile(arguments[0]);
  if (arguments.size() == 1) return add({*kind, type, first});
  if (kind != Step::kCast) return add({*kind, type, first, compile(arguments[1])});
  // A cast to numeric(precision, scale), whose scale has eleven bits and a sign.
  const int modifier = exprTypmod(as_node(&call));
  const int scale = (((modifier - VARHDRSZ) & 0x7ff) ^ 0x400) - 0x400;
  return modifier < VARHDRSZ ? kNoStep
                             : add({Step::kRound, type, first, compile(make_integer(scale))});
}

int Compiler::compile_case(const CaseExpr& choice, Number type) {
  const Items<CaseWhen> arms(choice.args);
  if (steps_.size() + 3 * arms.size() > kMostSteps) return kNoStep;
  int rest = compile(as_node(choice.defresult));
  for (size_t i = arms.size(); i-- > 0;) {
    const int test = choice.arg == nullptr ? compile(as_node(arms[i]->expr))
                                           : add({Step::kUnknown, Number::kBoolean});
    rest = add({Step::kIf, type, test, compile(as_node(arms[i]->result)), rest});
  }
  return rest;
}

int Compiler::compile_test(const BooleanTest& test) {
  const auto apply = [&](Step::Kind kind, int step) { return add({kind, Number::kBoolean, step}); };
  const BoolTestType kind = test.booltesttype;
  int step = compile(as_node(test.arg));
  if (kind == IS_FALSE || kind == IS_NOT_FALSE) step = apply(Step::kNot, step);
  step = apply(kind == IS_UNKNOWN || kind == IS_NOT_UNKNOWN ? Step::kIsNull : Step::kIsTrue, step);
  return kind == IS_TRUE || kind == IS_FALSE || kind == IS_UNKNOWN ? step : apply(Step::kNot, step);
}

int Compiler::compile_node(Node* expression, Number type) {
  if (const int input = compile_input(expression, type); input != kNoStep) return input;
  if (const std::optional<ScoreExpression> score = as_score(expression))
    return compile_score(*score, type);
  if (type == Number::kBoolean && !has_score(expression)) {
    const std::optional<Equality> equality = sides_.as_equality(expression);
    if (equality) return compile_equality(*equality);
    // A comparison of columns could only make the bound differ from row to row, for little gain.
    const auto* const operation = PGK_AS(OpExpr, expression);
    if (operation != nullptr &&
        !contains(operation->args, [](Node* part) { return measured_text(part) != nullptr; }))
      return kNoStep;
  }
  if (const auto* const operation = PGK_AS(OpExpr, expression))
    return compile_operator(*operation, type);
  if (const auto* const call = PGK_AS(FuncExpr, expression)) return compile_function(*call, type);
  if (const auto* const choice = PGK_AS(CaseExpr, expression)) return compile_case(*choice, type);
  if (const auto* const test = PGK_AS(BooleanTest, expression)) return compile_test(*test);
  if (const auto* const first = PGK_AS(CoalesceExpr, expression))
    return add_chain(Step::kCoalesce, type, first->args);
  if (const auto* const extreme = PGK_AS(MinMaxExpr, expression))
    return add_chain(extreme->op == IS_GREATEST ? Step::kGreatest : Step::kLeast, type,
                     extreme->args);
  if (const auto* const unless = PGK_AS(NullIfExpr, expression);
      unless != nullptr && unless->opno < FirstGenbkiObjectId && are_numbers(unless->args))
    return add_chain(Step::kNullIf, type, unless->args);
  if (const auto* const logic = PGK_AS(BoolExpr, expression)) {
    if (logic->boolop == NOT_EXPR)
      return add({Step::kNot, type, compile(Items<Node>(logic->args)[0])});
    return add_chain(logic->boolop == AND_EXPR ? Step::kAnd : Step::kOr, type, logic->args);
  }
  if (const auto* const test = PGK_AS(NullTest, expression);
      test != nullptr && are_numbers(list_of(test->arg))) {
    const int is_null = add({Step::kIsNull, type, compile(as_node(test->arg))});
    return test->nulltesttype == IS_NULL ? is_null : add({Step::kNot, type, is_null});
  }
  return kNoStep;
}

// The length of a distance's inner text is near that of its outer text.
void Compiler::relate_lengths(int first_step) {
  const auto end = static_cast<int>(steps_.size());
  for (int place = first_step; place < end; ++place) {
    const Step step = steps_[place];
    Node* const text =
        step.kind == Step::kInner ? measured_text(Items<Node>(inputs_)[step.number]) : nullptr;
    const std::span<KnownTerm> known = terms_.items();
    const auto distance = std::ranges::find_if(known, [&](const KnownTerm& each) {
      return each.is_searchable && each.term.measure().counts_edits() &&
             equal(each.term.texts[kInner], text);
    });
    if (distance == known.end()) continue;
    Node* const other = distance->term.texts[kOuter];
    const int other_length =
        compile_input(as_node(makeFuncExpr(F_LENGTH_TEXT, INT4OID, list_of(other), InvalidOid,
                                           exprCollation(other), COERCE_EXPLICIT_CALL)),
                      step.type);
    if (other_length == kNoStep) continue;
    const int own_length = add(step);
    steps_[place] = {.kind = Step::kInnerLength,
                     .type = step.type,
                     .a = own_length,
                     .b = other_length,
                     .number = static_cast<int>(distance - known.begin())};
  }
}

int Compiler::compile(Node* expression) {
  check_stack_depth();
  const Number type = number_of(exprType(expression)).value_or(Number::kDouble);
  const auto first_step = static_cast<int>(steps_.size());
  ++depth_;
  int step = steps_.size() + depth_ < kMostSteps ? compile_node(expression, type) : kNoStep;
  if (step == kNoStep) step = add({Step::kUnknown, type});
  if (--depth_ == 0) relate_lengths(first_step);
  return step;
}

}  // namespace pgk::postgres
