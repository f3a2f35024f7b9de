// What one field's values are like: how they are best compared, and how common each is.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <string>

#include "linkage/learning/population.h"
#include "linkage/model.h"

namespace pgk::linkage {

inline std::string_view view_of(Bytes text) {
  return {reinterpret_cast<const char*>(text.data()), text.size()};
}

// A measure's levels: the first is from 0, and each further one from a cut.
struct Scale {
  std::span<const double> cuts;
  uint8_t alike_from;  // below this level, two members of a household may be meant
  uint8_t agrees_from;
  uint8_t sure_from;  // no more than a slip apart

  size_t size() const { return cuts.size() + 1; }
  double least_of(size_t level) const { return level == 0 ? 0 : cuts[level - 1]; }
};

struct CommonValue {
  Bytes value;
  uint32_t rows;
  uint32_t distinct_rows;
  uint32_t first_row;
  bool is_placeholder = false;
};

class Profile {
 public:
  // `texts` are the rows as they were given.
  Profile(Context& context, const Population& population, const Table& texts, uint32_t field,
          std::optional<Measure> fixed);

  const Scale& scale() const { return scale_; }
  // Its place among the common values, or kNone.
  uint32_t find(Bytes value) const;

  double chance_of_equality() const;
  bool may_name_people() const;
  bool holds_long_texts() const;

  // For each common value, and last for any other: by how many bits its being equal proves more
  // than that of a value drawn from the rows. Placeholders are left out of account.
  std::vector<float> rarities() const;

  uint32_t field;
  Measure measure = kExact;
  size_t rows = 0;  // that have a value
  size_t distinct_values = 0;
  double mean_size = 0;
  bool holds_dates = false;
  bool holds_births = false;        // dates over several decades
  bool holds_names = false;         // one word, or a few short ones
  bool seems_useless = false;       // the nearest rows hardly ever agree in it
  std::vector<CommonValue> common;  // of several rows each, the commonest first
  std::vector<std::pair<std::string, uint16_t>> trigram_copies;
  uint16_t unseen_copies = 1;

 private:
  void count_values(Context& context, const Population& population);
  void choose_measure(Context& context, const Population& population, const Table& texts);
  void count_trigrams(Context& context, const Population& population);

  Scale scale_{};
  boost::unordered_flat_map<std::string_view, uint32_t, std::hash<std::string_view>> places_;
  std::vector<size_t> others_;  // how many of the other values have 0 rows, 1 row, and so on
};

}  // namespace pgk::linkage
