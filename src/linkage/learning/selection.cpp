#include "linkage/learning/selection.h"

#include "linkage/constants.h"
#include "linkage/learning/evidence.h"
#include "linkage/weights.h"

namespace pgk::linkage {
namespace {

constexpr size_t kEnoughPairs = 2000;

std::vector<TrainingPair> nearest_of(const TrainingPairs& pairs) {
  std::vector<TrainingPair> mutual;
  std::ranges::copy_if(pairs.all.first(pairs.near), std::back_inserter(mutual),
                       &TrainingPair::is_mutual);
  std::ranges::stable_sort(mutual, std::greater(), &TrainingPair::cosine);
  mutual.resize(std::min(ceil_div(mutual.size(), 2), kEnoughPairs));
  return mutual;
}

struct Agreement {
  Agreement(const Evidence& evidence, size_t field, Range pairs) {
    for (size_t pair = pairs.begin; pair < pairs.end; ++pair) {
      present += evidence.has(pair, field) ? 1 : 0;
      agreeing += evidence.agrees(pair, field) ? 1 : 0;
    }
  }

  double share() const { return (agreeing + 0.5) / (present + 1); }

  double present = 0;
  double agreeing = 0;
};

// No value is there twice, but for those that each table has once.
bool may_be_key(const Population& population, const Profile& profile) {
  return profile.common.empty() ||
         (population.are_two_tables() && profile.common.front().rows == 2);
}

}  // namespace

std::vector<Finding> find_needless_fields(Context& context, const Population& population,
                                          std::span<const Profile> profiles,
                                          const TrainingPairs& pairs,
                                          std::span<const uint32_t> needed) {
  std::vector<TrainingPair> some = nearest_of(pairs);
  const Range near = Range::of(0, some.size());
  const size_t step = (pairs.all.size() - pairs.near) / kEnoughPairs + 1;
  for (size_t i = pairs.near; i < pairs.all.size(); i += step) some.push_back(pairs.all[i]);
  const Evidence evidence(context, population, profiles, some);

  std::vector<Finding> needless;
  std::vector<std::pair<double, uint32_t>> worths;
  for (size_t i = 0; i < profiles.size(); ++i) {
    const Agreement of_near(evidence, i, near);
    const Agreement of_far(evidence, i, Range::of(near.end, some.size()));
    const double least = may_be_key(population, profiles[i]) ? kAgreementOfAKey : kAgreementOfNoise;
    if (std::ranges::count(needed, profiles[i].field) > 0) {
      worths.emplace_back(search::kSatisfied, profiles[i].field);
    } else if (of_near.agreeing + 1 < least * of_near.present) {
      needless.push_back({Finding::kUselessField, profiles[i].field});
    } else {
      worths.emplace_back(of_near.agreeing * weight_of(of_near.share() / of_far.share()),
                          profiles[i].field);
    }
  }
  // With no field to prefer, the fit finds out that nothing matches.
  if (worths.empty()) {
    needless.clear();
    for (const Profile& profile : profiles) worths.emplace_back(0, profile.field);
  }
  std::ranges::stable_sort(worths, std::greater(), &std::pair<double, uint32_t>::first);
  for (size_t i = kMostFields; i < worths.size(); ++i)
    needless.push_back({Finding::kSpareField, worths[i].second});
  return needless;
}

}  // namespace pgk::linkage
