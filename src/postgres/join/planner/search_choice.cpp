#include "postgres/join/planner/search_choice.h"

#include "postgres/scores/compiler.h"

namespace pgk::postgres::join {
namespace {

// For inputs that the planner cannot know. These only show which way an expression leans: whether
// it does so at all is decided as the join runs.
struct Guess {
  double last;  // mostly the cutoff
  double others;
};
constexpr auto kGuesses = std::to_array<Guess>({{0.5, 0.5},
                                                {0.9, 0.9},
                                                {2, 2},
                                                {12, 12},
                                                {90, 90},
                                                {0.9, 1},
                                                {1.9, 1},
                                                {90, 100},
                                                {1, 0.9},
                                                {100, 90}});
// Of the pairs that a sum lets through, by such guesses; and of those whose score is NULL.
constexpr double kUsualShareOfSum = 1e-5;
constexpr double kUsualShareOfNulls = 0.01;

class Chooser {
 public:
  Chooser(const Sides& sides, Node* condition, Node* key, KeyOrder order)
      : compiler_(sides), order_(order) {
    if (condition != nullptr) plan_.condition = compiler_.compile(condition);
    if (key != nullptr) plan_.key = compiler_.compile(key);
    plan_.steps = compiler_.steps();
    plan_.inputs = compiler_.inputs();
  }

  // A sum says more than any of its terms, though that is hard to estimate.
  std::optional<Choice> choose() const {
    std::optional<Choice> best;
    const std::span terms = compiler_.terms();
    for (size_t i = 0; i < terms.size(); ++i) {
      if (!terms[i].is_searchable || terms[i].is_equality) continue;
      BoundPlan plan = plan_;
      plan.term = static_cast<int>(i);
      const std::optional<Choice> choice = assess(plan);
      if (choice && (!best || choice->prospect.share < best->prospect.share)) best = choice;
    }
    std::optional<Choice> sum =
        find_sum(Program(plan_.steps), plan_.key != kNoStep ? plan_.key : plan_.condition);
    if (sum && best) sum->prospect.share = std::min(sum->prospect.share, best->prospect.share);
    return sum ? sum : best;
  }

 private:
  // The outermost that helps.
  std::optional<Choice> find_sum(const Program& program, int step) const {
    if (step == kNoStep || program.only_term(step) != Program::kSeveralTerms) return std::nullopt;
    for (const int sign : {1, -1}) {
      BoundPlan plan = plan_;
      plan.sum = step;
      plan.sign = sign;
      if (auto choice = Sum::is_linear(program, step) ? assess(plan) : std::nullopt) return choice;
    }
    for (const int operand : {program[step].a, program[step].b, program[step].c}) {
      if (auto choice = find_sum(program, operand)) return choice;
    }
    return std::nullopt;
  }

  // Returns whether it had to guess.
  bool set_inputs(Program& program, Guess guesses) const {
    const auto is_constant = [&](const Step& step) {
      return IsA(list_nth(plan_.inputs, step.number), Const);
    };
    int last = -1;
    for (const Step& step : program.steps()) {
      if (step.reads_input() && !is_constant(step)) last = std::max(last, step.number);
    }
    bool has_guessed = false;
    for (const Step& step : program.steps()) {
      if (!step.reads_input()) continue;
      Node* const sql = Items<Node>(plan_.inputs)[step.number];
      const auto* const known = step.kind == Step::kFixed ? PGK_AS(Const, sql) : nullptr;
      if (known != nullptr) {
        program.set_input(step.number,
                          Possible::of({known->constvalue, known->constisnull}, known->consttype));
      } else if (step.type != Number::kBoolean) {
        const double guess = step.number == last ? guesses.last : guesses.others;
        program.set_input(
            step.number,
            Possible::exactly(step.type == Number::kInteger ? std::ceil(guess) : guess));
        has_guessed = true;
      }
    }
    return has_guessed;
  }

  std::span<Term> terms_of(const Bound& bound, const BoundPlan& plan) const {
    const List* const numbers =
        bound.sum() != nullptr ? bound.sum()->terms() : lappend_int(NIL, plan.term);
    return create_each<Term>(list_length(numbers), [&](size_t i) {
      return compiler_.terms()[list_nth_int(numbers, static_cast<int>(i))].term;
    });
  }

  static std::optional<measures::Comparison> comparison_of(const Bound& bound,
                                                           std::span<const Term> terms) {
    if (bound.sum() == nullptr) return terms[0].expected_comparison();
    const std::optional<record::Rules> rules =
        bound.sum()->make_rules(create_each<measures::Formula>(
            terms.size(), [&](size_t i) { return terms[i].measure().read_default(); }));
    return rules ? std::optional(measures::Comparison{record::Measure(*rules)}) : std::nullopt;
  }

  bool lowest_come_last(Bound& bound, const search::Traits& traits) const {
    const double near_top =
        std::max((traits.lowest_score + traits.highest_score) / 2, traits.highest_score - 8);
    const double best = order_.best_of(bound.keys_up_to(traits, traits.highest_score));
    return order_.best_of(bound.keys_up_to(
               traits, bound.counts_edits(traits) ? near_top : traits.lowest_score)) < best;
  }

  std::optional<Choice> assess(const BoundPlan& plan) const {
    Bound& bound = *create<Bound>(plan);
    const std::span<Term> terms = terms_of(bound, plan);
    if (bound.sum() != nullptr && terms.size() < 2) return std::nullopt;
    for (const Guess guess : kGuesses) {
      const bool has_guessed = set_inputs(bound.program(), guess);
      const std::optional<measures::Comparison> comparison = comparison_of(bound, terms);
      set_inputs(bound.program(), guess);
      if (const auto prospect =
              comparison ? prospect_of(bound, *comparison, has_guessed) : std::nullopt)
        return Choice{{terms, plan}, *prospect};
      if (!has_guessed) break;
    }
    return std::nullopt;
  }

  std::optional<Prospect> prospect_of(Bound& bound, const measures::Comparison& comparison,
                                      bool has_guessed) const {
    const search::Measure& measure = comparison.measure();
    const search::Traits traits = measure.traits();
    if (plan_.key != kNoStep && !lowest_come_last(bound, traits)) return std::nullopt;
    const std::optional<double> least = bound.least_score(traits, Bound::kRough);
    const bool is_narrowed = least != traits.lowest_score;
    if (plan_.key == kNoStep && (!is_narrowed || (!least && has_guessed))) return std::nullopt;
    if (!is_narrowed) return Prospect{comparison, traits.lowest_score, 1};
    const double of_nulls = !has_guessed && bound.may_hold_if_null() ? kUsualShareOfNulls : 0;
    const bool is_usual = has_guessed && bound.sum() == nullptr;
    const double cutoff = is_usual ? traits.usual_cutoff : least.value_or(traits.highest_score);
    const double share =
        has_guessed && !is_usual ? kUsualShareOfSum : measure.share_reaching(cutoff);
    return Prospect{comparison, cutoff, std::min(share + of_nulls, 1.0)};
  }

  Compiler compiler_;
  KeyOrder order_;
  BoundPlan plan_;
};

}  // namespace

std::optional<Choice> choose_for_condition(const Sides& sides, Node* condition) {
  return Chooser(sides, condition, nullptr, {}).choose();
}

std::optional<Choice> choose_for_key(const Sides& sides, Node* condition, Node* key,
                                     KeyOrder order) {
  return Chooser(sides, condition, key, order).choose();
}

}  // namespace pgk::postgres::join
