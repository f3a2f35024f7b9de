// Makes a Program of SQL's expressions. What it does not know may give anything.
#pragma once

#include "postgres/scores/program.h"
#include "postgres/scores/sides.h"
#include "postgres/support/growing_array.h"

namespace pgk::postgres {

class Compiler {
 public:
  struct KnownTerm {
    Term term;  // with its texts in the order of the sides, if it is searchable
    bool is_searchable;
    bool is_equality;
  };

  explicit Compiler(const Sides& sides) : sides_(sides) {}

  // Returns its step. The expression is boolean, or of a type that number_of() knows.
  int compile(Node* expression);

  List* steps() const { return to_list(steps_.items()); }
  List* inputs() const { return inputs_; }
  std::span<const KnownTerm> terms() const { return terms_.items(); }

 private:
  int add(Step step);
  int add_input(Step::Kind kind, Number type, Node* expression);
  int add_term(Step step, Term term);
  int add_chain(Step::Kind kind, Number type, List* operands);
  // These give kNoStep for what they do not know.
  int compile_input(Node* expression, Number type);
  int compile_score(const ScoreExpression& score, Number type);
  int compile_equality(const Equality& equality);
  int compile_operator(const OpExpr& operation, Number type);
  int compile_function(const FuncExpr& call, Number type);
  int compile_case(const CaseExpr& choice, Number type);
  int compile_test(const BooleanTest& test);
  int compile_node(Node* expression, Number type);
  void relate_lengths(int first_step);

  Sides sides_;
  GrowingArray<Step> steps_;
  GrowingArray<KnownTerm> terms_;
  List* inputs_ = NIL;
  int depth_ = 0;
};

}  // namespace pgk::postgres
