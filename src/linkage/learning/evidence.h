// How some pairs compare in each field.
#pragma once

#include "linkage/learning/pairs.h"

namespace pgk::linkage {

// No measure has more, and the last is for a pair that lacks a value.
constexpr uint8_t kLevels = 12;
constexpr uint8_t kMissingLevel = kLevels - 1;

// Fields are numbered here by their profiles.
class Evidence {
 public:
  // Keeps the pairs and the profiles.
  Evidence(Context& context, const Population& population, std::span<const Profile> profiles,
           std::span<const TrainingPair> pairs);

  // Again, once it has changed which values are placeholders.
  void weigh_values(Context& context);

  size_t width() const { return profiles.size(); }
  const uint8_t* levels(size_t pair) const { return &levels_[pair * width()]; }
  // Of the commoner of the two values.
  const float* rarities(size_t pair) const { return &rarities_[pair * width()]; }

  // As if there were no placeholders.
  uint8_t plain_level(size_t pair, size_t field) const {
    return plain_levels_[pair * width() + field];
  }

  bool has(size_t pair, size_t field) const { return levels(pair)[field] != kMissingLevel; }
  bool agrees(size_t pair, size_t field) const {
    return has(pair, field) && levels(pair)[field] >= profiles[field].scale().agrees_from;
  }
  bool differs(size_t pair, size_t field) const { return has(pair, field) && !agrees(pair, field); }
  bool is_sure(size_t pair, size_t field) const {
    return has(pair, field) && levels(pair)[field] >= profiles[field].scale().sure_from;
  }

  const std::span<const Profile> profiles;
  const std::span<const TrainingPair> pairs;

 private:
  void compare(Context& context, const Population& population, std::span<const uint32_t> rows);

  Buffer<RowPair> ends_;     // for each pair, its rows' numbers among those that are in any
  Buffer<uint32_t> common_;  // for each of those and each field, its place in the profile
  Buffer<uint8_t> plain_levels_;
  Buffer<uint8_t> levels_;
  Buffer<float> rarities_;
};

// With only what is needed to compare values: measures and trigrams.
void add_unweighed_field(Model& model, const Profile& profile);

}  // namespace pgk::linkage
