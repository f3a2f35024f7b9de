#include "linkage/learning/profile.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include "linkage/constants.h"
#include "linkage/learning/placeholders.h"
#include "linkage/trigrams.h"
#include "linkage/weights.h"
#include "runtime/first_table.h"

namespace pgk::linkage {
namespace {

struct ValueKeys : ByteKeys {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): templates call it
  Key key(size_t row) const { return {population->value(row, field)}; }

  const Population* population;
  size_t field;
};

bool is_digit(uint8_t byte) { return byte >= '0' && byte <= '9'; }

// Dates are eight digits, with a year of these centuries at either end.
class Years {
 public:
  // Returns whether it is a date.
  bool add(Bytes value) {
    if (value.size() != 8 || !std::ranges::all_of(value, is_digit)) return false;
    bool is_date = false;
    for (const size_t end : {0, 1}) {
      const Bytes digits = value.subspan(4 * end, 4);
      const int year = std::accumulate(digits.begin(), digits.end(), 0, [](int sum, uint8_t digit) {
        return 10 * sum + digit - '0';
      });
      if (year < 1000 || year >= 2100) continue;
      at_end_[end].push_back(year);
      is_date = true;
    }
    return is_date;
  }

  // Of all but a tenth on either side, which may be slips.
  int span() {
    std::vector<int>& years = at_end_[at_end_[0].size() < at_end_[1].size() ? 1 : 0];
    std::ranges::sort(years);
    const size_t tenth = years.size() / 10;
    return years.empty() ? 0 : years[years.size() - 1 - tenth] - years[tenth];
  }

 private:
  std::array<std::vector<int>, 2> at_end_;
};

// Calls use(row) for up to `most` rows, evenly spread.
template <class Use>
void for_some_rows(Context& context, const Population& population, size_t most, const Use& use) {
  const size_t count = std::min(population.size(), most);
  context.for_ranges_in_order(count, 256, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) use(i * population.size() / count);
  });
}

Scale scale_of(Measure measure, bool holds_names) {
  if (measure == kJaroWinkler) return {kJaroWinklerCuts, 2, 3, 3};
  if (measure == kExact) return {kExactCuts, 1, 1, 1};
  if (measure != kTrigram) return {kEditCuts, 2, 3, 4};
  // Two full names that share only the surname still have a third of their trigrams in common.
  return holds_names ? Scale{kTrigramCuts, 7, 3, 8} : Scale{kTrigramCuts, 2, 3, 9};
}

}  // namespace

Profile::Profile(Context& context, const Population& population, const Table& texts, uint32_t field,
                 std::optional<Measure> fixed)
    : field(field) {
  count_values(context, population);
  choose_measure(context, population, texts);
  measure = fixed.value_or(measure);
  scale_ = scale_of(measure, holds_names);
  if (measure == kTrigram) count_trigrams(context, population);
}

uint32_t Profile::find(Bytes value) const {
  const auto found = places_.find(view_of(value));
  return found == places_.end() ? kNone : found->second;
}

double Profile::chance_of_equality() const {
  double chance = 0;
  for (const CommonValue& value : common) {
    if (!value.is_placeholder) chance += share(value.rows, rows) * share(value.rows - 1, rows);
  }
  return chance;
}

// Names repeat, unlike user names, yet never run out, unlike offices and clerks.
bool Profile::may_name_people() const {
  const auto distinct = static_cast<double>(distinct_values);
  const auto all = static_cast<double>(rows);
  return holds_names && distinct * distinct >= kNamesSquaredPerRow * all &&
         (measure == kTrigram || distinct <= kMostNamesPerRow * all);
}

bool Profile::holds_long_texts() const { return mean_size > kLongestPhrase; }

void Profile::count_values(Context& context, const Population& population) {
  struct Count {
    uint32_t rows;
    uint32_t copies;
  };
  const size_t size = population.size();
  const Buffer<uint32_t> firsts = std::move(
      KeyIndex(context, ValueKeys{{}, &population, field}, size, population.grain()).firsts);
  const Buffer<Count> counts(context.memory, size);
  context.for_ranges_in_order(size, kGrain, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      ++counts[firsts[row]].rows;
      counts[firsts[row]].copies += population.is_copy(row) ? 1 : 0;
    }
  });
  Buffer<uint64_t> values = parallel_select(
      context, size, kGrain,
      [&](size_t row) { return firsts[row] == row && !population.value(row, field).empty(); },
      [&](size_t row) { return uint64_t{~counts[row].rows} << 32 | row; });
  parallel_sort(context, values, std::less());

  distinct_values = values.size();
  for (const uint64_t key : values) {
    const auto row = static_cast<uint32_t>(key);
    const auto having = ~static_cast<uint32_t>(key >> 32);
    rows += having;
    if (having > 1 && common.size() < kMostCommonValues) {
      places_[view_of(population.value(row, field))] = common.size();
      common.push_back({population.value(row, field), having, having - counts[row].copies, row});
    } else {
      others_.resize(std::max<size_t>(others_.size(), having + 1));
      ++others_[having];
    }
  }
}

void Profile::choose_measure(Context& context, const Population& population, const Table& texts) {
  Pacer pacer([&] { context.check(); });
  Folder folder(pacer);
  ByteVector value;
  double seen = 0;
  double words = 0;
  double digits = 0;
  double dates = 0;
  Years years;
  for_some_rows(context, population, kRowsForAShape, [&](uint32_t row) {
    value.clear();
    const size_t own_words = folder.append_value(texts.at(population.position(row), field), value);
    if (value.empty() || looks_like_placeholder(value)) return;
    const auto letters = static_cast<double>(
        std::ranges::count_if(value, [](uint8_t byte) { return std::countl_one(byte) != 1; }));
    ++seen;
    words += static_cast<double>(own_words);
    mean_size += letters;
    digits += static_cast<double>(std::ranges::count_if(value, is_digit)) / std::max(letters, 1.0);
    dates += years.add(value) ? 1 : 0;
  });
  mean_size /= std::max(seen, 1.0);
  holds_dates = dates > kShareOfDates * seen;
  holds_births = holds_dates && years.span() >= kYearsOfBirths;
  holds_names =
      mean_size <= kLongestName && words < kWordsOfAName * seen && digits < kDigitsOfAName * seen;
  const bool is_short = mean_size <= kLongestShortValue;
  measure = is_short && digits > kDigitsOfACode * seen   ? kOsa
            : is_short && words < kWordsOfAPhrase * seen ? kJaroWinkler
                                                         : kTrigram;
}

// A trigram counts by the square of its inverse document frequency, as in a cosine. One that many
// different values have, as of "street" or ".com", does not count at all.
void Profile::count_trigrams(Context& context, const Population& population) {
  struct Count {
    uint32_t rows = 0;
    uint32_t values = 0;
    uint32_t last_row = kNone;
  };
  boost::unordered_flat_map<std::string, Count, std::hash<std::string>> counts;
  boost::unordered_flat_set<std::string_view, std::hash<std::string_view>> values;
  std::vector<uint8_t> padded;
  size_t seen = 0;
  const auto most = static_cast<size_t>(kLettersForTrigrams / std::max(mean_size, 1.0));
  for_some_rows(context, population, most, [&](uint32_t row) {
    const Bytes value = population.value(row, field);
    const bool is_new = values.insert(view_of(value)).second;
    seen += value.empty() ? 0 : 1;
    for_trigrams(value, padded, [&](Bytes /*letter*/, Bytes trigram) {
      Count& count = counts[std::string(view_of(trigram))];
      if (std::exchange(count.last_row, row) == row) return;
      ++count.rows;
      count.values += is_new ? 1 : 0;
    });
  });

  const double most_copies = holds_long_texts() ? kCopiesInAText : kCopiesInAPhrase;
  const auto copies_for = [&](size_t having) {
    const double rarity = logarithm(share(1 + seen, 1 + having)) + 1;
    return static_cast<uint16_t>(
        std::clamp(std::round(most_copies * rarity * rarity / kMassOfTheRarest), 1.0, most_copies));
  };
  const double everywhere =
      std::max(kShareOfStopTrigrams * static_cast<double>(values.size()), kFewestForAStopTrigram);
  unseen_copies = copies_for(1);
  for (const auto& [trigram, count] : counts) {
    const uint16_t copies = count.values >= everywhere ? 0 : copies_for(count.rows);
    if (copies != unseen_copies) trigram_copies.emplace_back(trigram, copies);
  }
  std::ranges::sort(trigram_copies);
}

// Values of few rows may owe those to one entity. They all get the mean of the pairs that they
// make.
std::vector<float> Profile::rarities() const {
  double all = 0;
  double pairs = 0;
  double rare_pairs = 1;
  double rare_weights = 1;
  const auto add = [&](double having, double values, bool is_rare) {
    all += values * having;
    pairs += values * having * having;
    if (!is_rare || having < 2) return;
    rare_pairs += values * having * (having - 1);
    rare_weights += values * having * (having - 1) * weight_of(having);
  };
  for (size_t having = 1; having < others_.size(); ++having)
    add(static_cast<double>(having), static_cast<double>(others_[having]), true);
  for (const CommonValue& value : common) {
    if (!value.is_placeholder) add(value.rows, 1, value.rows < kRowsOfACommonValue);
  }
  const double usual = all > 0 ? weight_of(pairs / all) : 0;
  const double rare = rare_weights / rare_pairs;
  std::vector<float> found;
  found.reserve(common.size() + 1);
  for (const CommonValue& value : common)
    found.push_back(static_cast<float>(
        usual - (value.rows < kRowsOfACommonValue ? rare : std::max(weight_of(value.rows), rare))));
  found.push_back(static_cast<float>(usual - rare));
  return found;
}

}  // namespace pgk::linkage
