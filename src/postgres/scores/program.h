// An expression of scores in a form that tells what it may give for ranges of those. It is interval
// arithmetic, with SQL's rounding and NULLs.
#pragma once

#include <span>

#include "postgres/scores/functions.h"
#include "postgres/scores/possible.h"

namespace pgk::postgres {

constexpr int kNoStep = -1;

struct Step {
  enum Kind {
    // These read the input `number`.
    kFixed,
    kOuter,
    kInner,
    kUnknown,
    // These read the term `number`.
    kScore,
    kSameHash,     // an equality, which the term's score of 1 allows
    kInnerLength,  // a, of the term's inner text; b is that of its outer text
    // These read steps.
    kCeiling,  // a distance a that is exact only up to b
    kCast,
    kRound,  // to b digits, if there is a b; and so are the next three
    kTruncate,
    kFloor,
    kCeil,
    kNegate,
    kAbs,
    kSqrt,
    kExp,
    kPower,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kGreatest,
    kLeast,
    kCoalesce,
    kNullIf,
    kIf,
    kLess,
    kAtMost,
    kEqual,
    kAnd,
    kOr,
    kNot,
    kIsNull,
    kIsTrue,
  };

  bool reads_input() const { return kind <= kInner; }
  bool is_term() const { return kind == kScore || kind == kSameHash; }

  Kind kind;
  Number type;
  int a = kNoStep;
  int b = kNoStep;
  int c = kNoStep;
  int number = 0;
  int function = 0;      // of a score
  int may_be_field = 0;  // of a term: whether a record could have it
};

// Steps as a plan can hold them.
List* to_list(std::span<const Step> steps);

class Program {
 public:
  // All inputs and terms begin as unknown.
  explicit Program(const List* steps);

  std::span<const Step> steps() const { return steps_; }
  const Step& operator[](int step) const { return steps_[step]; }

  const Possible& input(int number) const { return inputs_[number]; }
  void set_input(int number, const Possible& values) { inputs_[number] = values; }
  void forget_inputs(Step::Kind kind);
  void set_scores(int term, const Possible& scores) { scores_[term] = scores; }
  void forget_scores(int term) { scores_[term] = Possible::any(Number::kDouble); }
  // Until it is called again.
  void assume(int step, const Possible& values) { assumed_ = {step, values}; }

  Possible evaluate(int step) const;
  // The number of the only term that a step reads; or one of these.
  static constexpr int kNoTerm = -1;
  static constexpr int kSeveralTerms = -2;
  int only_term(int step) const;
  // 1 if a step surely never falls as its only term's score rises, and is NULL just if that is; -1
  // if it never rises; else 0. By the inputs as they are.
  int direction(int step) const;

 private:
  Possible evaluate_term(const Step& step) const;
  Possible evaluate_choice(const Step& step) const;

  std::span<Step> steps_;
  std::span<Possible> inputs_;
  std::span<Possible> scores_;
  std::pair<int, Possible> assumed_{kNoStep, {}};
};

}  // namespace pgk::postgres
