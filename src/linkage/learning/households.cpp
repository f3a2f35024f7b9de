#include "linkage/learning/households.h"

#include "linkage/constants.h"

namespace pgk::linkage {
namespace {

bool is_code(const Profile& profile) { return profile.measure == kOsa || profile.measure == kEdit; }

double chance_of_equality(const Profile& profile) {
  double chance = 0;
  for (const CommonValue& value : profile.common) {
    if (!value.is_placeholder)
      chance += share(value.rows, profile.rows) * share(value.rows - 1, profile.rows);
  }
  return chance;
}

class Matches {
 public:
  Matches(const Evidence& evidence, std::span<const uint32_t> pairs)
      : evidence_(evidence), pairs_(pairs.begin(), pairs.end()) {}

  size_t size() const { return pairs_.size(); }

  Matches unlike_in(size_t field) const {
    return where([&](size_t pair) {
      return evidence_.levels(pair)[field] < evidence_.profiles[field].scale().alike_from;
    });
  }
  Matches sure_in(size_t field) const {
    return where([&](size_t pair) { return evidence_.is_sure(pair, field); });
  }
  Matches with(size_t field) const {
    return where([&](size_t pair) { return evidence_.has(pair, field); });
  }

  // Of those that have the field.
  double share_unlike(size_t field) const {
    return share(unlike_in(field).size(), with(field).size() + 1);
  }
  double share_sure(size_t field) const {
    return share(sure_in(field).size(), with(field).size() + 1);
  }

 private:
  template <class Test>
  Matches where(const Test& test) const {
    Matches some(evidence_, {});
    std::ranges::copy_if(pairs_, std::back_inserter(some.pairs_), test);
    return some;
  }

  const Evidence& evidence_;
  std::vector<uint32_t> pairs_;
};

// The fields that agree and differ as this one does. A phone that some households share does so
// too, but where it agrees in spite of the lead, the others do not.
std::vector<uint32_t> followers_of(const Evidence& evidence, const Matches& matches,
                                   uint32_t lead) {
  const Matches unlike = matches.unlike_in(lead);
  const Matches sure = matches.sure_in(lead);
  std::vector<uint32_t> followers;
  for (uint32_t field = 0; field < evidence.width(); ++field) {
    if (field != lead && unlike.with(field).size() >= kFewestHouseholds &&
        sure.share_sure(field) > kAgreementOfAFollower &&
        unlike.share_sure(field) < kMostAgreementInSpite)
      followers.push_back(field);
  }
  if (followers.empty()) return {};
  const uint32_t closest = std::ranges::min(followers, {}, [&](uint32_t field) {
    return std::pair(!evidence.profiles[field].holds_dates, unlike.share_sure(field));
  });
  const Profile& profile = evidence.profiles[closest];
  if (is_code(profile) && !profile.holds_dates &&
      unlike.share_sure(closest) > kAgreementOfACodeInSpite)
    return {};
  std::erase_if(followers, [&](uint32_t field) {
    const Matches in_spite = unlike.sure_in(field);
    return field != closest && in_spite.size() >= kFewestHouseholds &&
           in_spite.share_sure(closest) < kAgreementOfAFollower;
  });
  return followers;
}

}  // namespace

// Moving house also changes several fields together, and only what people are like tells the two
// apart: tables begin with the name, a price or a phone may well differ in most matches but not a
// word, and a date that goes with a word is a birth.
std::vector<uint32_t> find_identity(const Evidence& evidence, std::span<const uint32_t> pairs) {
  const Matches matches(evidence, pairs);
  std::vector<uint32_t> identity;
  double most_excess = 0;
  for (uint32_t lead = 0; lead < evidence.width(); ++lead) {
    const double unlike = matches.share_unlike(lead);
    if ((lead > 0 && is_code(evidence.profiles[lead])) || unlike < kHouseholdsByAName ||
        matches.unlike_in(lead).size() < kFewestHouseholds ||
        matches.share_sure(lead) <
            std::max(kAgreementOfNoise,
                     kTimesChanceOfALead * chance_of_equality(evidence.profiles[lead])))
      continue;
    std::vector<uint32_t> fields = followers_of(evidence, matches, lead);
    const bool has_birth = std::ranges::any_of(
        fields, [&](uint32_t field) { return evidence.profiles[field].holds_dates; });
    const bool is_a_name =
        evidence.profiles[lead].holds_names && (has_birth || (lead == 0 && !fields.empty()));
    const double excess = unlike - (is_a_name   ? kHouseholdsByAName
                                    : lead == 0 ? kHouseholdsByTheFirstField
                                                : kHouseholdsByAnyWord);
    if (excess <= most_excess) continue;
    most_excess = excess;
    fields.push_back(lead);
    identity = fields;
  }
  std::ranges::sort(identity);
  return identity;
}

}  // namespace pgk::linkage
