#include "linkage/learning/thrift.h"

#include "linkage/constants.h"

namespace pgk::linkage {
namespace {

struct Match {
  uint32_t pair;
  double weight;
};

bool is_faint(const Profile& profile, size_t level) {
  if (level >= profile.scale().size()) return false;
  const double least = profile.scale().least_of(level);
  return profile.measure == kTrigram
             ? least < kFaintTrigramsBelow
             : (profile.measure == kOsa || profile.measure == kEdit) && least < kFaintEditsBelow;
}

}  // namespace

void withhold_idle_credit(Context& context, const Evidence& evidence, const Fit& fit,
                          PlainSum& sum) {
  const auto gain = [&](size_t pair, size_t field) {
    if (!evidence.has(pair, field)) return 0.0;
    const PlainSum::Term& term = sum.terms[field];
    const size_t top = fit.fields[field].top;
    const size_t level = evidence.levels(pair)[field];
    const double if_equal = term.if_equal(top, evidence.rarities(pair)[field]);
    return level == top ? if_equal : std::min(term.weights[level], if_equal);
  };
  const Buffer<Match> matches = parallel_select(
      context, evidence.pairs.size(), kGrain, [&](size_t pair) { return fit.weights[pair] > 0; },
      [&](uint32_t pair) {
        Match match{pair, sum.prior};
        for (size_t field = 0; field < evidence.width(); ++field) match.weight += gain(pair, field);
        return match;
      });

  double may_lose = kMatchesLostToThrift * static_cast<double>(matches.size());
  for (size_t level = 1; level < ByLevel().size(); ++level) {
    for (size_t field = 0; field < evidence.width(); ++field) {
      ByLevel& weights = sum.terms[field].weights;
      if (!is_faint(evidence.profiles[field], level) || weights[level] <= 0 ||
          weights[level - 1] > 0)
        continue;
      context.check();
      const auto credit = [&](const Match& match) {
        return evidence.levels(match.pair)[field] == level ? gain(match.pair, field) : 0;
      };
      const auto lost = static_cast<double>(std::ranges::count_if(matches, [&](const Match& match) {
        return match.weight >= 0 && match.weight < credit(match);
      }));
      if (lost + 1 > may_lose) continue;
      may_lose -= lost;
      for (Match& match : matches) match.weight -= credit(match);
      weights[level] = 0;
    }
  }
}

}  // namespace pgk::linkage
