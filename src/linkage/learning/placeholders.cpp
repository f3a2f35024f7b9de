#include "linkage/learning/placeholders.h"

#include "linkage/constants.h"

namespace pgk::linkage {
namespace {

// What people type into a form that takes no blank, and the first and last days of common systems.
constexpr std::string_view kPlaceholders =
    " none null undefined unknown missing empty tbd tba dummy anonymous notknown notgiven "
    "notprovided notavailable notapplicable notspecified unspecified noname noemail nophone "
    "noaddress nodata unbekannt keineangabe inconnu desconocido sconosciuto onbekend неизвестно "
    "未知 不明 123456789 1234567890 infinity 00010101 18991230 18991231 19000101 99991231 01010001 "
    "01011900 12319999 31129999 ";
// These are also names, or days of birth. Among such, they count only where they stand out.
constexpr std::string_view kDoubtfulPlaceholders =
    " na nan nil unk blank test fnu lnu 17530101 18000101 19010101 19700101 01011800 01011901 "
    "01011970 ";
constexpr size_t kLongestDoubtfulWord = 5;

// Without the time of a timestamp at midnight, or its zone.
std::string_view plain_text_of(Bytes value) {
  constexpr size_t kDate = 8;
  constexpr size_t kTimestamp = 14;
  const std::string_view text = view_of(value);
  return text.size() >= kTimestamp && text.find_first_not_of('0', kDate) == std::string_view::npos
             ? text.substr(0, kDate)
             : text;
}

bool is_among(std::string_view words, Bytes value) {
  return !value.empty() &&
         words.find(' ' + std::string(plain_text_of(value)) + ' ') != std::string_view::npos;
}

bool stands_out(const Profile& profile, const CommonValue& value, size_t times) {
  if (profile.distinct_values < 2 * kRankOfAnOrdinaryValue) return false;
  const size_t ordinary = profile.common.size() > kRankOfAnOrdinaryValue
                              ? profile.common[kRankOfAnOrdinaryValue].distinct_rows
                              : 1;
  return value.distinct_rows >= times * std::max<size_t>(ordinary, 2);
}

bool is_plainly_placeholder(const Profile& profile, const CommonValue& value) {
  const bool could_be_real = profile.measure == kJaroWinkler || profile.holds_dates ||
                             value.value.size() > kLongestDoubtfulWord;
  return looks_like_placeholder(value.value) || (is_among(kDoubtfulPlaceholders, value.value) &&
                                                 (!could_be_real || stands_out(profile, value, 2)));
}

// Whether most of these rows have one real value, which most other rows lack.
std::optional<bool> do_agree(const Population& population, std::span<const uint32_t> rows,
                             const Profile& profile) {
  std::vector<uint32_t> places;
  for (const uint32_t row : rows) {
    const Bytes value = population.value(row, profile.field);
    if (!value.empty())
      places.push_back(looks_like_placeholder(value) ? kNone : profile.find(value));
  }
  if (places.empty()) return std::nullopt;
  std::ranges::sort(places);
  const uint32_t middle = places[places.size() / 2];
  if (middle == kNone || 2 * std::ranges::count(places, middle) <= std::ssize(places)) return false;
  return 4 * size_t{profile.common[middle].rows} < profile.rows ? std::optional(true)
                                                                : std::nullopt;
}

bool are_rows_unrelated(Context& context, const Population& population,
                        std::span<const Profile> profiles, const Profile& own,
                        const CommonValue& value) {
  constexpr size_t kEnoughRows = 64;
  std::vector<uint32_t> rows;
  for (uint32_t row = value.first_row; row < population.size() && rows.size() < kEnoughRows;
       ++row) {
    if (row % kGrain == 0) context.check();
    if (!population.is_copy(row) &&
        std::ranges::equal(population.value(row, own.field), value.value))
      rows.push_back(row);
  }
  int balance = 0;
  for (const Profile& other : profiles) {
    const std::optional<bool> agree =
        &other == &own ? std::nullopt : do_agree(population, rows, other);
    if (agree) balance += *agree ? -1 : 1;
  }
  return balance > 0;
}

// Of the matches that have a value in some field on both sides.
struct Tally {
  double matches = 0;
  double agreeing = 0;
};

// Matches that have it would agree far less often than others do, or hardly any match would have
// it.
bool is_borne_out(const Tally& own, const Tally& all, double share_of_rows) {
  const double expected = all.agreeing * share_of_rows;
  const double if_real =
      std::max(own.matches * all.agreeing / std::max(all.matches, 1.0), expected);
  return if_real >= kMatchesToJudgeAValue && own.agreeing < kAgreementOfAPlaceholder * if_real;
}

}  // namespace

bool looks_like_placeholder(Bytes value) {
  constexpr size_t kShortestRun = 3;
  const std::string_view text = plain_text_of(value);
  if (text.size() >= kShortestRun && text.find_first_not_of(text[0]) == std::string_view::npos)
    return text[0] == '0' || text[0] == 'x' || (text[0] == '9' && text.size() > kShortestRun + 2);
  return is_among(kPlaceholders, value);
}

void suspect_placeholders(Context& context, const Population& population,
                          std::span<Profile> profiles) {
  for (Profile& profile : profiles) {
    for (CommonValue& value : profile.common) {
      value.is_placeholder = is_plainly_placeholder(profile, value) ||
                             (stands_out(profile, value, kTimesTooCommon) &&
                              are_rows_unrelated(context, population, profiles, profile, value));
    }
  }
}

bool clear_real_values(const Population& population, const Evidence& evidence,
                       std::span<const uint32_t> matches, std::span<Profile> profiles) {
  bool has_cleared = false;
  for (size_t field = 0; field < profiles.size(); ++field) {
    Profile& profile = profiles[field];
    if (std::ranges::none_of(profile.common, &CommonValue::is_placeholder)) continue;
    std::vector<Tally> tallies(profile.common.size());
    Tally all;
    for (const uint32_t match : matches) {
      const uint8_t level = evidence.plain_level(match, field);
      if (level == kMissingLevel) continue;
      const auto count_in = [&](Tally& tally) {
        ++tally.matches;
        tally.agreeing += level >= profile.scale().agrees_from ? 1 : 0;
      };
      const uint32_t a =
          profile.find(population.value(evidence.pairs[match].rows.a, profile.field));
      const uint32_t b =
          profile.find(population.value(evidence.pairs[match].rows.b, profile.field));
      count_in(all);
      if (a != kNone) count_in(tallies[a]);
      if (b != kNone && b != a) count_in(tallies[b]);
    }
    for (size_t place = 0; place < tallies.size(); ++place) {
      CommonValue& value = profile.common[place];
      if (!value.is_placeholder || is_plainly_placeholder(profile, value)) continue;
      value.is_placeholder = is_borne_out(tallies[place], all, share(value.rows, profile.rows));
      has_cleared |= !value.is_placeholder;
    }
  }
  return has_cleared;
}

}  // namespace pgk::linkage
