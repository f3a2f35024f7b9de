#include "postgres/index/implied.h"

#include "postgres/scores/compiler.h"

namespace pgk::postgres::fuzzy {
namespace {

constexpr double kMostShare = 0.5;
// The scores of a distance that stand for those from 0 to 1 of a similarity.
constexpr double kTellingEdits = 16;

Program with_constants(const Compiler& compiler) {
  Program program(compiler.steps());
  for (const Step& step : program.steps()) {
    const auto* const known = step.kind == Step::kFixed
                                  ? PGK_AS(Const, list_nth(compiler.inputs(), step.number))
                                  : nullptr;
    if (known != nullptr)
      program.set_input(step.number,
                        Possible::of({known->constvalue, known->constisnull}, known->consttype));
  }
  return program;
}

class Implication {
 public:
  Implication(const Sides& sides, Node* condition, std::span<const ScoreExpression> served)
      : compiler_(sides),
        condition_(compiler_.compile(condition)),
        program_(with_constants(compiler_)) {
    const std::span terms = compiler_.terms();
    for (size_t i = 0; i < terms.size(); ++i) {
      const auto call = std::ranges::find_if(served, [&](const ScoreExpression& each) {
        return each.term.function == terms[i].term.function && each.term.is_like(terms[i].term);
      });
      if (call != served.end() && !terms[i].is_equality)
        terms_.push_back({static_cast<int>(i), *call});
    }
  }

  // By one term alone, or by all that are needed, whichever leaves fewer rows.
  std::span<Implied> find() {
    std::span<Implied> best;
    const auto consider = [&](std::span<const Served> terms) {
      const std::span<Implied> found = cutoffs_of(terms);
      if (share_of(found) < share_of(best)) best = found;
    };
    for (const Served& term : terms_.items()) consider({&term, 1});
    if (terms_.size() > 1) consider(terms_.items());
    return best;
  }

 private:
  struct Served {
    int number;
    ScoreExpression call;

    search::Traits traits() const {
      return measures::traits_of(call.term.measure().read_default());
    }
  };

  static double share_of(std::span<const Implied> cutoffs) {
    double share = cutoffs.empty() ? kMostShare : 0;
    for (const Implied& each : cutoffs) share += each.share;
    return share;
  }

  // The rows that the index does not give for a term: those that score no more, and NULLs.
  void leave_out(const Served& term, double score) {
    program_.set_scores(term.number,
                        Possible{term.traits().lowest_score, score} | Possible::null());
  }
  bool may_hold() const { return program_.evaluate(condition_).may_hold(); }

  // All cutoffs first rise together, and then each in turn, for as long as no row is lost.
  std::span<Implied> cutoffs_of(std::span<const Served> terms) {
    const auto leave_out_all = [&](double level) {
      for (const Served& term : terms)
        leave_out(term,
                  term.call.term.measure().counts_edits() ? (level - 1) * kTellingEdits : level);
      return may_hold();
    };
    const double level = least_score({}, leave_out_all).value_or(1);
    GrowingArray<Implied> found;
    const bool is_bounded = !leave_out_all(std::max(level - 1e-9, 0.0));
    for (const Served& term : terms.first(is_bounded ? terms.size() : 0)) {
      const search::Traits traits = term.traits();
      const std::optional<double> cutoff = least_score(traits, [&](double score) {
        leave_out(term, score);
        return may_hold();
      });
      leave_out(term, cutoff ? std::nextafter(*cutoff, search::kRejected) : traits.highest_score);
      if (cutoff)
        found.push_back({term.call, *cutoff,
                         term.call.term.expected_comparison().measure().share_reaching(*cutoff)});
    }
    for (const Served& term : terms) program_.forget_scores(term.number);
    return found.items();
  }

  Compiler compiler_;
  const int condition_;
  Program program_;
  GrowingArray<Served> terms_;
};

}  // namespace

std::span<Implied> implied_cutoffs(const Sides& sides, Node* condition,
                                   std::span<const ScoreExpression> served) {
  return served.empty() ? std::span<Implied>() : Implication(sides, condition, served).find();
}

std::optional<ImpliedOrder> implied_order(const Sides& sides, Node* key) {
  std::optional<ScoreExpression> call = as_score(key);
  if (call) return ImpliedOrder{*call, !call->function().is_distance()};
  int count = 0;
  has_score(key, [&](const ScoreExpression& each) {
    call = each;
    return ++count > 1;
  });
  if (!call || count > 1 || !number_of(exprType(key))) return std::nullopt;
  Compiler compiler(sides);
  const int step = compiler.compile(key);
  const int direction = with_constants(compiler).direction(step);
  return direction == 0 ? std::nullopt : std::optional(ImpliedOrder{*call, direction > 0});
}

}  // namespace pgk::postgres::fuzzy
