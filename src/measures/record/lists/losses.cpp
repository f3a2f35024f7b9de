#include "measures/record/lists/losses.h"

#include <cmath>
#include <vector>

namespace pgk::record::lists {
namespace {

// In twentieths of a similarity, or in the units of a distance.
constexpr std::array kLevelGaps{1, 2, 3, 4, 5, 6, 8, 10, 12, 14};

// Where the gain jumps, and then at steps along its slopes, for as many as there is room.
std::vector<double> least_scores_of(const Rules& rules, const FieldRule& field) {
  const search::Traits traits = measures::traits_of(field.formula);
  const std::span pieces = rules.pieces.subspan(field.pieces.begin, field.pieces.size());
  std::vector<double> scores{kMissing};
  const auto add = [&](double score) {
    if (scores.size() < kMostLevels && score > traits.lowest_score) scores.push_back(score);
  };
  for (size_t i = pieces.size(); i-- > 0;) add(pieces[i].from);
  const double unit = std::min((traits.highest_score - traits.lowest_score) / 20, 1.0);
  for (const int gap : kLevelGaps) {
    const double score = traits.highest_score - gap * unit;
    const auto above = std::ranges::upper_bound(pieces, score, {}, &Piece::from);
    if (above != pieces.begin() && above[-1].slope > 0 && score > above[-1].from + unit / 2)
      add(score);
  }
  std::ranges::sort(scores, std::greater());
  return scores;
}

}  // namespace

Loss loss_of(const Rules& rules, const FieldRule& field, double gain) {
  const double loss = field.highest - gain;
  return loss > 0 ? static_cast<Loss>(loss / (rules.highest - rules.lowest) * kAllLost) : 0;
}

int allowed_loss(const Rules& rules, double cutoff) {
  const double share = rules.allowance(cutoff) / (rules.highest - rules.lowest);
  return static_cast<int>(std::clamp(share, 0.0, 1.0) * kAllLost);
}

Loss loss_of_query(const Rules& rules, const TextsView& queries, size_t query, size_t field) {
  const FieldRule& rule = rules.fields[field];
  if (queries.is_null(query * queries.field_count + field))
    return loss_of(rules, rule, rule.if_null);
  return loss_of(rules, rule,
                 std::max(rules.ceiling(rules.ceilings_of(queries, query), field), rule.if_null));
}

FieldLosses::FieldLosses(const Rules& rules, const FieldRule& field) {
  const std::vector<double> scores = least_scores_of(rules, field);
  std::ranges::copy(scores, least_scores.begin());
  level_count = scores.size();

  const measures::Gap gap =
      measures::with_measure(field.formula, [](const auto& measure) { return measure.gap(); });
  is_of_both = gap.kind == measures::Gap::kOfBoth;
  const double scale = is_of_both ? UINT16_MAX / 3 : UINT16_MAX;
  scales = {static_cast<uint32_t>(scale), static_cast<uint32_t>(scale * gap.if_same_initial)};
  constexpr double kSlack = 1e-9;  // far more than rounding can add to a score
  for (int i = 0; i < kGaps && gap.kind != measures::Gap::kUnknown; ++i)
    by_gap[i] =
        loss_of(rules, field, rules.gain(field, std::min(1 - 1.0 * i / kGaps + kSlack, 1.0)));
  by_gap[kGaps] = loss_of(rules, field, field.if_null);
}

}  // namespace pgk::record::lists
