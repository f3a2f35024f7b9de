#include "linkage/learning/households.h"

#include "linkage/constants.h"

namespace pgk::linkage {
namespace {

bool is_code(const Profile& profile) { return profile.measure == kOsa || profile.measure == kEdit; }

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
  Matches unsure_in(size_t field) const {
    return where([&](size_t pair) { return !evidence_.is_sure(pair, field); });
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
  double share_agreeing(size_t field) const {
    return share(where([&](size_t pair) { return evidence_.agrees(pair, field); }).size(),
                 with(field).size() + 1);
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

// Whether it would let in more twins than true matches that the lead misses. The share of twins
// shows in a third field, such as an initial, in which households agree less than duplicates do.
bool admits_mostly_twins(const Evidence& evidence, const Matches& matches, uint32_t lead,
                         uint32_t follower) {
  const Matches admitted = matches.unsure_in(lead).sure_in(follower);
  const Matches in_spite = admitted.unlike_in(lead);
  const Matches duplicates = matches.sure_in(lead).sure_in(follower);
  const Matches households = matches.unlike_in(lead).unsure_in(follower);
  double widest_gap = kGapThatShowsTwins;
  double twins = 0;
  for (uint32_t field = 0; field < evidence.width(); ++field) {
    const double gap = duplicates.share_sure(field) - households.share_sure(field);
    if (field == lead || field == follower || gap <= widest_gap ||
        in_spite.with(field).size() < kFewestHouseholds)
      continue;
    widest_gap = gap;
    twins = (duplicates.share_sure(field) - in_spite.share_sure(field)) / gap;
  }
  return 2 * twins * share(in_spite.size(), admitted.size() + 1) > 1;
}

bool is_compared_by(const Evidence& evidence, uint32_t field, Measure measure) {
  return field < evidence.width() && evidence.profiles[field].measure == measure;
}

// One word, by Jaro-Winkler, or a full name, by trigrams.
bool share_a_name(const Evidence& evidence, const Matches& matches, uint32_t field,
                  Measure measure) {
  return is_compared_by(evidence, field, measure) && evidence.profiles[field].may_name_people() &&
         matches.share_sure(field) > kShareWithOneSurname;
}

// Perhaps past a middle name.
bool share_a_name_beside(const Evidence& evidence, const Matches& matches, uint32_t field) {
  return std::ranges::any_of(std::array{-1, 1}, [&](int step) {
    return share_a_name(evidence, matches, field + step, kJaroWinkler) ||
           (is_compared_by(evidence, field + step, kJaroWinkler) &&
            share_a_name(evidence, matches, field + 2 * step, kJaroWinkler));
  });
}

// That a field, the lead, tells the members of households apart.
struct Suspicion {
  double least_unlike;  // the share of the matches that bears it out
  std::vector<uint32_t> followers;
};

// Moving house also changes several fields together, and only what people are like tells the two
// apart: tables begin with the name, a price or a phone may well differ in most matches but not a
// word, and a date that goes with a word is a birth.
Suspicion suspect_by_duplicates(const Evidence& evidence, const Matches& matches, uint32_t lead) {
  std::vector<uint32_t> followers = followers_of(evidence, matches, lead);
  const bool has_birth = std::ranges::any_of(
      followers, [&](uint32_t field) { return evidence.profiles[field].holds_dates; });
  const bool is_a_name =
      evidence.profiles[lead].holds_names && (has_birth || (lead == 0 && !followers.empty()));
  return {is_a_name   ? kHouseholdsByAName
          : lead == 0 ? kHouseholdsByTheFirstField
                      : kHouseholdsByAnyWord,
          std::move(followers)};
}

// In a table with hardly any duplicates, the given name agrees as seldom as a useless field does.
// But those that are unlike in it have a surname in common, beside it or as a part of it.
std::optional<Suspicion> suspect_by_shape(const Evidence& evidence, const Matches& unlike,
                                          uint32_t lead) {
  const Profile& profile = evidence.profiles[lead];
  if (!profile.may_name_people()) return std::nullopt;
  if (profile.measure == kTrigram ? unlike.share_agreeing(lead) <= kShareWithOneSurname
                                  : lead > 0 && !share_a_name_beside(evidence, unlike, lead))
    return std::nullopt;
  Suspicion suspicion{kHouseholdsByAName, {}};
  for (uint32_t field = 0; field < evidence.width(); ++field) {
    if (!evidence.profiles[field].holds_births) continue;
    if (unlike.share_sure(field) >= kMostAgreementInSpite) return std::nullopt;
    suspicion.followers.push_back(field);
  }
  return suspicion;
}

// Rows that share a whole name are rather one person's events, whose dates differ too.
std::optional<Suspicion> suspect_by_birth(const Evidence& evidence, const Matches& unlike,
                                          uint32_t lead) {
  if (!evidence.profiles[lead].holds_births) return std::nullopt;
  for (uint32_t field = 0; field < evidence.width(); ++field) {
    if (share_a_name(evidence, unlike, field, kTrigram) ||
        (share_a_name(evidence, unlike, field, kJaroWinkler) &&
         share_a_name_beside(evidence, unlike, field)))
      return std::nullopt;
  }
  return Suspicion{kHouseholdsByABirth, {}};
}

std::optional<Suspicion> suspect(const Evidence& evidence, const Matches& matches, uint32_t lead) {
  const Profile& profile = evidence.profiles[lead];
  const Matches unlike = matches.unlike_in(lead);
  if (unlike.size() < kFewestHouseholds) return std::nullopt;
  if (lead > 0 && is_code(profile)) return suspect_by_birth(evidence, unlike, lead);
  if (matches.sure_in(lead).size() < kFewestHouseholds ||
      matches.share_sure(lead) <
          std::max(kAgreementOfNoise, kTimesChanceOfALead * profile.chance_of_equality()))
    return suspect_by_shape(evidence, unlike, lead);
  return suspect_by_duplicates(evidence, matches, lead);
}

}  // namespace

std::vector<uint32_t> find_identity(const Evidence& evidence, std::span<const uint32_t> pairs) {
  const Matches matches(evidence, pairs);
  std::vector<uint32_t> identity;
  double most_excess = 0;
  for (uint32_t lead = 0; lead < evidence.width(); ++lead) {
    const std::optional<Suspicion> suspicion = suspect(evidence, matches, lead);
    if (!suspicion) continue;
    const double excess = matches.share_unlike(lead) - suspicion->least_unlike;
    if (excess <= most_excess) continue;
    most_excess = excess;
    identity = {lead};
    std::ranges::copy_if(suspicion->followers, std::back_inserter(identity), [&](uint32_t field) {
      return evidence.profiles[field].chance_of_equality() <= kChanceOfAFollower &&
             !admits_mostly_twins(evidence, matches, lead, field);
    });
  }
  std::ranges::sort(identity);
  return identity;
}

}  // namespace pgk::linkage
