#include "linkage/learning/final_model.h"

#include "linkage/constants.h"
#include "linkage/weights.h"
#include "measures/record/score.h"

namespace pgk::linkage {
namespace {

// Levels of one weight become one, but for the one that identifies.
void add_levels(Model& model, const Profile& profile, const FieldFit& fit,
                const PlainSum::Term& term, double highest) {
  for (size_t i = 0; i <= fit.top; ++i) {
    const double weight = i == fit.top ? highest : rounded(term.weights[i], kWeightUnit);
    const Level level{profile.scale().least_of(i), std::min(weight, highest), fit.of_matches[i],
                      fit.of_others[i]};
    if (i == 0 || level.weight != model.levels.back().weight ||
        level.at_least == model.fields.back().identifies_from) {
      model.add_level(level);
    } else {
      model.levels.back().of_matches += level.of_matches;
      model.levels.back().of_others += level.of_others;
    }
  }
}

void add_field(Model& model, const Profile& profile, const FieldFit& fit,
               const PlainSum::Term& term, bool identifies) {
  add_unweighed_field(model, profile);
  if (identifies)
    model.fields.back().identifies_from = profile.scale().least_of(profile.scale().sure_from);
  const std::vector<float> rarities = profile.rarities();
  const auto if_equal = [&](float rarity) { return term.if_equal(fit.top, rarity); };
  // Where all values are common, one that is not is no rarer than the rarest that is.
  const bool has_rare_values = profile.distinct_values > profile.common.size() ||
                               profile.common.back().rows < kRowsOfACommonValue;
  const double highest =
      rounded(if_equal(rarities[rarities.size() - (has_rare_values ? 1 : 2)]), kWeightUnit);
  add_levels(model, profile, fit, term, highest);

  for (size_t i = 0; i < profile.common.size(); ++i) {
    const CommonValue& value = profile.common[i];
    const double ceiling = std::round(if_equal(rarities[i]) / kCeilingUnit);
    if (value.is_placeholder) {
      model.add_note(Note::kPlaceholder, value.value);
    } else if (ceiling < record::kNoCeiling && ceiling * kCeilingUnit <= highest - kCeilingUnit) {
      model.add_note(Note::kCommonValue, value.value, static_cast<uint16_t>(ceiling));
    }
  }
}

void add_unused_field(Model& model) {
  model.add_field(kExact);
  model.add_level({0, 0, 1, 1});
}

double slip_in_words(const Profile& profile) {
  return profile.holds_long_texts() ? kSlipInAText : kSlipInAPhrase;
}

}  // namespace

Model final_model(size_t field_count, std::span<const Profile> profiles, const Fit& fit,
                  const PlainSum& sum, std::span<const uint32_t> identity) {
  Model model{{.prior = rounded(sum.prior, kWeightUnit)}};
  double highest = model.header.prior;
  for (size_t field = 0, i = 0; field < field_count; ++field) {
    if (i < profiles.size() && profiles[i].field == field) {
      add_field(model, profiles[i], fit.fields[i], sum.terms[i],
                std::ranges::count(identity, i) > 0);
      ++i;
    } else {
      add_unused_field(model);
    }
    if (!model.fields.back().identifies()) highest += model.levels.back().weight;
  }
  for (const Field& field : model.fields) {
    if (field.identifies())
      highest += std::max(std::ranges::lower_bound(model.levels_of(field), field.identifies_from,
                                                   {}, &Level::at_least)[-1]
                              .weight,
                          0.0);
  }
  // So much that no other fields can make up for it, nor those at lower levels.
  if (!identity.empty())
    model.header.if_unidentified = std::min(kWeightOfTheUnidentified - highest, 0.0);
  return model;
}

Model model_of_one_field(size_t field_count, const Profile& profile) {
  Model model{{.prior = -kWeightOfOneField}};
  for (size_t field = 0; field < field_count; ++field) {
    if (field != profile.field) {
      add_unused_field(model);
      continue;
    }
    add_unweighed_field(model, profile);
    model.add_level({});
    if (profile.measure == kJaroWinkler) model.add_level({kSlipInAWord, kWeightOfOneField + 1});
    if (profile.measure == kTrigram)
      model.add_level({slip_in_words(profile), kWeightOfOneField + 1});
    model.add_level({1, 2 * kWeightOfOneField});
    for (const CommonValue& value : profile.common) {
      if (value.is_placeholder) model.add_note(Note::kPlaceholder, value.value);
    }
  }
  return model;
}

}  // namespace pgk::linkage
