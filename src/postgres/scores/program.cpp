#include "postgres/scores/program.h"

#include "postgres/support/border.h"

namespace pgk::postgres {
namespace {

using Words = std::array<int, sizeof(Step) / sizeof(int)>;

// Of an operation that is monotone in each operand, and whose rounding is too.
template <class Operation>
Possible at_corners(const Possible& a, const Possible& b, const Operation& operation) {
  return Possible::exactly(operation(a.low, b.low)) | Possible::exactly(operation(a.low, b.high)) |
         Possible::exactly(operation(a.high, b.low)) | Possible::exactly(operation(a.high, b.high));
}

Possible failure() { return {-INFINITY, INFINITY, false, true}; }

// Types differ in how they round a half, so it may go either way.
Possible to_whole(Step::Kind kind, const Possible& a) {
  switch (kind) {
    case Step::kTruncate:
      return {std::trunc(a.low), std::trunc(a.high)};
    case Step::kFloor:
      return {std::floor(a.low), std::floor(a.high)};
    case Step::kCeil:
      return {std::ceil(a.low), std::ceil(a.high)};
    default:
      return {-std::floor(0.5 - a.low), std::floor(a.high + 0.5)};
  }
}

Possible to_digits(Step::Kind kind, const Possible& a, const Possible& digits) {
  if (digits.low != digits.high) return Possible::exactly(NAN);
  const double scale = std::pow(10, digits.low);
  const Possible whole =
      to_whole(kind, Possible::between(a.low * scale, a.high * scale).padded(kDoubleError));
  return Possible::between(whole.low / scale, whole.high / scale);
}

Possible compare(Step::Kind kind, const Possible& a, const Possible& b) {
  if (a.is_wild() || b.is_wild()) return Possible::truth(true, true);
  if (kind == Step::kLess) return Possible::truth(a.high >= b.low, a.low < b.high);
  if (kind == Step::kAtMost) return Possible::truth(a.high > b.low, a.low <= b.high);
  return Possible::truth(a.low != b.high || a.high != b.low, a.low <= b.high && b.low <= a.high);
}

// Of operands that are not NULL. Without a second, `b` is 0.
Possible compute(const Step& step, Number operand_type, const Possible& a, const Possible& b) {
  if (step.kind >= Step::kLess && step.kind <= Step::kEqual) return compare(step.kind, a, b);
  if (step.kind == Step::kDivide && b.includes(0)) return failure();
  if (a.is_wild() || b.is_wild()) return Possible::exactly(NAN);
  switch (step.kind) {
    case Step::kCeiling:
      return a.high <= b.low ? a : Possible{std::min(a.low, b.low + 1), INT32_MAX};
    case Step::kCast:
      if (step.type == Number::kBoolean)
        return Possible::truth(a.includes(0), a.low != 0 || a.high != 0);
      if (step.type == Number::kInteger) return to_whole(Step::kRound, a);
      return step.type == Number::kDecimal && operand_type == Number::kReal ? a.padded(kRealError)
                                                                            : a;
    case Step::kNegate:
      return {-a.high, -a.low};
    case Step::kAbs:
      return {std::max({a.low, -a.high, 0.0}), a.magnitude()};
    case Step::kSqrt:
      return a.low < 0 ? failure() : Possible{std::sqrt(a.low), std::sqrt(a.high)};
    case Step::kExp:
      return Possible::between(std::exp(a.low), std::exp(a.high)).padded(kDoubleError);
    case Step::kPower:
      if (a.low < 0 || (a.low == 0 && b.low < 0)) return failure();
      return at_corners(a, b, [](double x, double y) { return std::pow(x, y); })
          .padded(kDoubleError);
    case Step::kAdd:
      return Possible::between(a.low + b.low, a.high + b.high);
    case Step::kSubtract:
      return Possible::between(a.low - b.high, a.high - b.low);
    case Step::kMultiply:
      return at_corners(a, b, std::multiplies());
    case Step::kDivide:
      return step.type == Number::kInteger
                 ? to_whole(Step::kTruncate, at_corners(a, b, std::divides()))
                 : at_corners(a, b, std::divides());
    case Step::kNot:
      return {1 - a.high, 1 - a.low};
    default:
      return step.b == kNoStep ? to_whole(step.kind, a) : to_digits(step.kind, a, b);
  }
}

// Both pass over a NULL.
Possible extreme(bool is_greatest, const Possible& a, const Possible& b) {
  Possible result{.may_be_null = a.may_be_null && b.may_be_null,
                  .may_fail = a.may_fail || b.may_fail};
  if (a.may_be_null) result = result | b.without_null();
  if (b.may_be_null) result = result | a.without_null();
  if (!a.has_values() || !b.has_values()) return result;
  if (a.is_wild() || b.is_wild()) return result | Possible::exactly(NAN);
  return result | (is_greatest ? Possible{std::max(a.low, b.low), std::max(a.high, b.high)}
                               : Possible{std::min(a.low, b.low), std::min(a.high, b.high)});
}

// AND, which a false operand decides; or OR, which a true one does.
Possible connect(double deciding, const Possible& a, const Possible& b) {
  const double other = 1 - deciding;
  const auto is_open = [&](const Possible& x) { return x.includes(other) || x.may_be_null; };
  Possible result{.may_be_null = (a.may_be_null && is_open(b)) || (b.may_be_null && is_open(a)),
                  .may_fail = a.may_fail || (b.may_fail && is_open(a))};
  if (a.includes(deciding) || b.includes(deciding)) result = result | Possible::exactly(deciding);
  return a.includes(other) && b.includes(other) ? result | Possible::exactly(other) : result;
}

Possible null_if(Number type, Possible a, const Possible& b) {
  a.may_fail |= b.may_fail;
  if (!a.has_values() || !b.has_values() || !compare(Step::kEqual, a, b).includes(1)) return a;
  if (type == Number::kInteger && b.low == b.high && !b.may_be_null) {
    if (a.low == b.low) ++a.low;
    if (a.high == b.low) --a.high;
  }
  return a | Possible::null();
}

int sign_of(const Possible& values) { return values.low > 0 ? 1 : values.high < 0 ? -1 : 0; }

}  // namespace

List* to_list(std::span<const Step> steps) {
  List* list = NIL;
  for (const Step& step : steps) {
    for (const int word : std::bit_cast<Words>(step)) list = lappend_int(list, word);
  }
  return list;
}

Program::Program(const List* steps)
    : steps_(allocate<Step>(list_length(steps) / Words().size())),
      inputs_(allocate<Possible>(steps_.size())),
      scores_(allocate<Possible>(steps_.size())) {
  int next = 0;
  for (Step& step : steps_) {
    Words words;
    for (int& word : words) word = list_nth_int(steps, next++);
    step = std::bit_cast<Step>(words);
    if (step.reads_input()) inputs_[step.number] = Possible::any(step.type);
  }
  std::ranges::fill(scores_, Possible::any(Number::kDouble));
}

void Program::forget_inputs(Step::Kind kind) {
  for (const Step& step : steps_) {
    if (step.kind == kind) inputs_[step.number] = Possible::any(step.type);
  }
}

Possible Program::evaluate_term(const Step& step) const {
  const Possible& scores = scores_[step.number];
  const Possible flags{.may_be_null = scores.may_be_null};
  if (step.kind == Step::kInnerLength) {
    Possible length = evaluate(step.a);
    const Possible other = evaluate(step.b);
    if (scores.may_be_null || scores.is_wild() || other.may_be_null) return length;
    // An edit changes the length by one at most, and no text is further off than the longer is
    // long.
    const double fewest_edits = -scores.high;
    length.low =
        std::max(length.low, fewest_edits > other.high ? fewest_edits : other.low + scores.low);
    length.high = std::min(length.high, other.high - scores.low);
    return length.without_null();
  }
  if (!scores.has_values()) return flags;
  if (step.kind == Step::kSameHash) return Possible::truth(true, scores.high >= 1) | flags;
  const ScoreFunction& function = score_function(step.function);
  const auto [lowest, highest] = function.measure.range();
  const auto value_of = [&](double score) {
    return Possible::exactly(
        to_double(function.value_of(std::clamp(score, lowest, highest)), function.result));
  };
  return value_of(function.measure.stretch ? lowest : scores.low) | value_of(scores.high) | flags;
}

// These give one of their operands, and may leave the others unevaluated.
Possible Program::evaluate_choice(const Step& step) const {
  const Possible first = evaluate(step.a);
  if (step.kind == Step::kCoalesce)
    return first.may_be_null ? first.without_null() | evaluate(step.b) : first;
  Possible result{.may_fail = first.may_fail};
  if (first.includes(1)) result = result | evaluate(step.b);
  return first.includes(0) || first.may_be_null ? result | evaluate(step.c) : result;
}

Possible Program::evaluate(int number) const {
  if (number == assumed_.first) return assumed_.second;
  const Step& step = steps_[number];
  if (step.reads_input()) return inputs_[step.number];
  if (step.kind == Step::kUnknown) return Possible::any(step.type);
  if (step.kind <= Step::kInnerLength) return evaluate_term(step);
  if (step.kind == Step::kCoalesce || step.kind == Step::kIf) return evaluate_choice(step);

  const Possible a = evaluate(step.a);
  const Possible b = step.b == kNoStep ? Possible::exactly(0) : evaluate(step.b);
  const Possible failing{.may_fail = a.may_fail};
  switch (step.kind) {
    case Step::kGreatest:
    case Step::kLeast:
      return extreme(step.kind == Step::kGreatest, a, b);
    case Step::kNullIf:
      return null_if(step.type, a, b);
    case Step::kAnd:
    case Step::kOr:
      return connect(step.kind == Step::kOr ? 1 : 0, a, b);
    case Step::kIsNull:
      return Possible::truth(a.has_values(), a.may_be_null) | failing;
    case Step::kIsTrue:
      return Possible::truth(a.includes(0) || a.may_be_null, a.includes(1)) | failing;
    default:
      const Possible values = a.has_values() && b.has_values()
                                  ? compute(step, steps_[step.a].type, a, b).rounded_as(step.type)
                                  : Possible();
      return values.with_flags_of(a).with_flags_of(b);
  }
}

int Program::only_term(int number) const {
  if (number == kNoStep) return kNoTerm;
  const Step& step = steps_[number];
  int found = step.is_term() ? step.number : kNoTerm;
  for (const int operand : {step.a, step.b, step.c}) {
    const int own = only_term(operand);
    if (own != kNoTerm) found = found == kNoTerm || found == own ? own : kSeveralTerms;
  }
  return found;
}

int Program::direction(int number) const {
  const Step& step = steps_[number];
  if (step.kind == Step::kScore) return score_function(step.function).is_distance() ? -1 : 1;
  if (step.kind < Step::kCast || step.kind > Step::kDivide || step.type == Number::kBoolean)
    return 0;
  const bool is_first = only_term(step.a) != kNoTerm;
  const int other = is_first ? step.b : step.a;
  const Possible given = other == kNoStep ? Possible::exactly(1) : evaluate(other);
  if (other != kNoStep &&
      (steps_[other].kind != Step::kFixed || given.may_be_null || given.is_wild()))
    return 0;
  if (!is_first && step.b == kNoStep) return 0;
  const int own = direction(is_first ? step.a : step.b);
  switch (step.kind) {
    case Step::kNegate:
      return -own;
    case Step::kAbs:
    case Step::kPower:
      return 0;
    case Step::kAdd:
      return own;
    case Step::kSubtract:
      return is_first ? own : -own;
    case Step::kMultiply:
      return own * sign_of(given);
    case Step::kDivide:
      return is_first ? own * sign_of(given) : 0;
    default:
      return is_first ? own : 0;
  }
}

}  // namespace pgk::postgres
