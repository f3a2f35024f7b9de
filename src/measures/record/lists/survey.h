// Tells from a sample of pairs how deep each field's close values are worth finding.
#pragma once

#include "measures/record/lists/field.h"
#include "measures/record/lists/passing.h"
#include "measures/record/lists/route.h"

namespace pgk::record::lists {

struct SurveyedQuery {
  uint32_t number;
  double cutoff;  // as it will end
  size_t targets;
};

struct Question {
  const Rules& rules;
  const search::TiledTargets& targets;
  std::span<const std::unique_ptr<ListedField>> fields;
  std::span<const FieldLosses> losses;
  TextsView queries;
  std::span<const std::unique_ptr<Values>> query_values;
  size_t query_count;
  std::span<const SurveyedQuery> sample;
  double scans_to_come;  // like this one, which share the cost of making a field searchable
  Speeds speeds;
  const Passing& passing;
  Depths deepest;              // whose close values may fit
  double most_listed_passing;  // of the targets in lists, going by the last walk
  uint32_t first_target;       // that any query meets
};

struct Survey {
  // For one pair. Tiles stop at the field where all of some pairs have lost too much.
  double tile_seconds(const Rules& rules, double cutoff) const {
    return seconds_per_field *
               std::min(1 + 1.5 * allowed_loss(rules, cutoff) / loss_per_field, field_count) +
           passing->share_at(cutoff) * seconds_to_score;
  }
  // For one target in a list.
  double scoring_seconds(double cutoff) const {
    return std::min(passing->share_at(cutoff), most_listed_passing) * seconds_to_score;
  }

  Depths depths{};
  std::array<double, kListedFields> close_per_value{};  // at those depths
  std::array<uint8_t, kListedFields> filter_order{};
  // For a query: by lists wherever they are quicker, and by tiles alone.
  double seconds = 0;
  double seconds_by_tiles = 0;

  const Passing* passing = nullptr;
  double most_listed_passing = 1;
  double seconds_to_score = 0;
  double field_count = 0;
  double seconds_per_field = 0;
  double loss_per_field = 0;  // that sketches show
};

Survey make_survey(Context& context, const Question& question);

// On one core.
inline double seconds_to_survey(size_t field_count) {
  return kToScoreField * static_cast<double>(2 * kSurveyedQueries * kSurveyedTargets * field_count);
}

}  // namespace pgk::record::lists
