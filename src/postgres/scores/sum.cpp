#include "postgres/scores/sum.h"

#include "postgres/scores/expression.h"

namespace pgk::postgres {
namespace {

// More edits gain no more than these, which keeps a field's range small enough to bound by.
constexpr double kMostEdits = 32;
constexpr int kMostStairs = 16;
// Far from where a record's own arithmetic would overflow or lose its digits.
constexpr double kLargestGain = 1e100;

}  // namespace

Sum::Sum(Program& program, int step, int sign) : program_(program), step_(step), sign_(sign) {
  flatten(step, sign);
}

bool Sum::is_linear(const Program& program, int number) {
  const Step& step = program[number];
  const auto is_fixed = [&](int operand) { return program[operand].kind == Step::kFixed; };
  switch (step.kind) {
    case Step::kAdd:
    case Step::kSubtract:
    case Step::kNegate:
      return true;
    case Step::kMultiply:
      return is_fixed(step.a) || is_fixed(step.b);
    case Step::kDivide:
      return step.type != Number::kInteger && is_fixed(step.b);
    case Step::kCast:
      return step.type > Number::kInteger;
    default:
      return false;
  }
}

void Sum::flatten(int number, double factor) {
  const Step& step = program_[number];
  error_ += step.type == Number::kReal ? kRealError : 4 * kDoubleError;
  const int term = program_.only_term(number);
  if (term == Program::kNoTerm || !is_linear(program_, number)) {
    const bool is_field = std::ranges::any_of(program_.steps(), [&](const Step& each) {
      return each.is_term() && each.number == term && each.may_be_field != 0;
    });
    return (is_field ? fields_ : others_).push_back({number, factor});
  }
  const auto value_of = [&](int fixed) {
    const Possible value = program_.evaluate(fixed);
    return value.has_values() && !value.may_be_null ? (value.low + value.high) / 2 : NAN;
  };
  if (step.kind == Step::kMultiply) {
    const bool is_first = program_[step.b].kind == Step::kFixed;
    flatten(is_first ? step.a : step.b, factor * value_of(is_first ? step.b : step.a));
  } else if (step.kind == Step::kDivide) {
    flatten(step.a, factor / value_of(step.b));
  } else {
    flatten(step.a, step.kind == Step::kNegate ? -factor : factor);
    if (step.b != kNoStep) flatten(step.b, step.kind == Step::kSubtract ? -factor : factor);
  }
}

List* Sum::terms() const {
  List* terms = NIL;
  for (const Addend& field : fields_.items())
    terms = lappend_int(terms, program_.only_term(field.step));
  return terms;
}

Possible Sum::gains_of(const Addend& addend) const {
  const Possible values = program_.evaluate(addend.step);
  if (!values.has_values()) return values;
  return (Possible::exactly(values.low * addend.factor) |
          Possible::exactly(values.high * addend.factor))
      .with_flags_of(values);
}

Possible Sum::gains_of(const Addend& addend, const Possible& scores) const {
  const int term = program_.only_term(addend.step);
  program_.set_scores(term, scores);
  const Possible gains = gains_of(addend);
  program_.forget_scores(term);
  return gains;
}

void Sum::add_line(const Addend& addend, const Step& score, const search::Traits& traits,
                   record::FieldRule& field) {
  const ScoreFunction& function = score_function(score.function);
  const record::Piece line{traits.lowest_score,
                           function.is_distance() ? -addend.factor : addend.factor,
                           addend.factor * function.origin.value_or(0)};
  if (line.slope <= 0) return add_stairs(addend, traits, field);
  if (score.type == Number::kReal) error_ += kRealError;
  pieces_.push_back({std::max(line.from, -kMostEdits), line.slope, line.base});
  field.lowest = line.gain(std::max(line.from, -kMostEdits));
}

// Each stair gains the most that any score up to its end can.
void Sum::add_stairs(const Addend& addend, const search::Traits& traits, record::FieldRule& field) {
  const double least = gains_of(addend, {traits.lowest_score, traits.highest_score}).low;
  const auto most_up_to = [&](double score) {
    const Possible gains = gains_of(addend, {traits.lowest_score, score});
    return gains.has_values() ? gains.high : std::isfinite(least) ? least : 0;
  };
  const double start = std::max(traits.lowest_score, -kMostEdits);
  const double rise = (most_up_to(traits.highest_score) - most_up_to(start)) / kMostStairs;
  for (double from = start;;) {
    const double enough = most_up_to(from) + rise;
    const std::optional<double> next =
        least_score(traits, [&](double score) { return most_up_to(score) > enough; });
    const double gain =
        most_up_to(next ? std::nextafter(*next, search::kRejected) : traits.highest_score);
    if (from == start) field.lowest = gain;
    if (from != start || !next) pieces_.push_back({from, 0, gain});
    if (!next) return;
    from = *next;
  }
}

std::optional<record::Rules> Sum::make_rules(std::span<const measures::Formula> formulas) {
  program_.assume(kNoStep, {});
  program_.forget_inputs(Step::kOuter);
  program_.forget_inputs(Step::kInner);
  fields_.clear();
  others_.clear();
  rules_.clear();
  pieces_.clear();
  is_strict_.clear();
  error_ = magnitude_ = 0;
  flatten(step_, sign_);

  of_fields_ = Possible::exactly(0);
  for (size_t i = 0; i < fields_.size(); ++i) {
    const Addend& addend = fields_[i];
    const search::Traits traits = measures::traits_of(formulas[i]);
    const Possible if_null = gains_of(addend, Possible::null());
    is_strict_.push_back(!if_null.has_values() && !if_null.may_fail);
    Possible gains = gains_of(addend, {traits.lowest_score, traits.highest_score});
    if (!is_strict_[i]) gains = gains | if_null;
    if (!gains.has_values() || gains.may_fail || !(gains.magnitude() < kLargestGain))
      return std::nullopt;
    of_fields_ = Possible{of_fields_.low + gains.low, of_fields_.high + gains.high}
                     .with_flags_of(of_fields_)
                     .with_flags_of(gains);
    magnitude_ += gains.magnitude();

    record::FieldRule field{formulas[i]};
    const size_t first_piece = pieces_.size();
    const Step* score = &program_[addend.step];
    while (score->kind == Step::kCoalesce) score = &program_[score->a];
    score->kind == Step::kScore ? add_line(addend, *score, traits, field)
                                : add_stairs(addend, traits, field);
    field.pieces = Range::of(first_piece, pieces_.size());
    field.if_null = is_strict_[i] ? field.lowest : if_null.high;
    rules_.push_back(field);
  }
  const record::Rules rules = record::Rules::sum(rules_.items(), pieces_.items());
  return rules.highest - rules.lowest > 1 / kLargestGain ? std::optional(rules) : std::nullopt;
}

Possible Sum::values_up_to(double score) const {
  Possible total = of_fields_;
  total.high = score;
  double magnitude = magnitude_;
  for (const Addend& other : others_.items()) {
    const Possible gains = gains_of(other);
    if (!gains.has_values()) return gains;
    total = Possible::between(total.low + gains.low, total.high + gains.high)
                .with_flags_of(total)
                .with_flags_of(gains);
    magnitude += gains.magnitude();
  }
  const double slack = error_ * magnitude + FLT_MIN;
  const Possible values = sign_ > 0 ? Possible::between(total.low - slack, total.high + slack)
                                    : Possible::between(-total.high - slack, slack - total.low);
  return values.with_flags_of(total);
}

}  // namespace pgk::postgres
