#include "measures/record/score.h"

namespace pgk::record {
namespace {

double highest_gain(const Rules& rules, const FieldRule& field) {
  return std::max(rules.gain(field, measures::traits_of(field.formula).highest_score),
                  field.if_null);
}

Rules with_totals(std::span<const FieldRule> fields, std::span<const Piece> pieces, double divisor,
                  Extras extras) {
  Rules rules{fields,
              pieces,
              divisor,
              extras,
              extras.prior + extras.if_unidentified,
              extras.prior,
              1e-12 * std::abs(extras.prior)};
  for (const FieldRule& field : fields) {
    rules.lowest +=
        std::min({field.lowest, field.if_null, rules.has_ceilings() ? 0 : field.lowest});
    rules.highest += field.highest;
    rules.slack += 1e-12 * std::max({-field.lowest, -field.if_null, field.highest});
  }
  // Products with tiny weights round by an absolute amount, and not a relative one.
  rules.slack = static_cast<double>(fields.size()) * (rules.slack + DBL_MIN);
  return rules;
}

void validate_field(const Rules& rules, const FieldRule& field) {
  require(field.formula.index() < std::variant_size_v<measures::Formula> && !field.pieces.empty() &&
              field.pieces.end <= rules.pieces.size(),
          "bad field");
  std::visit([](const auto& formula) { formula.validate(); }, field.formula);
  require(measures::with_measure(field.formula,
                                 [](const auto& measure) { return measure.may_be_field(); }),
          "bad measure");
  Piece before{search::kRejected, 0, field.lowest};
  for (const Piece& piece : rules.pieces.subspan(field.pieces.begin, field.pieces.size())) {
    require(measures::traits_of(field.formula).can_score(piece.from) && piece.from > before.from &&
                piece.slope >= 0 && piece.gain(piece.from) >= before.gain(piece.from),
            "a gain that falls");
    before = piece;
  }
  require(std::isfinite(field.if_null) && field.highest == highest_gain(rules, field) &&
              field.identifies_from >= rules.pieces[field.pieces.begin].from,
          "bad gains");
}

}  // namespace

Rules Rules::sum(std::span<FieldRule> fields, std::span<const Piece> pieces, double divisor,
                 Extras extras) {
  for (FieldRule& field : fields) field.highest = highest_gain({fields, pieces}, field);
  return with_totals(fields, pieces, divisor, extras);
}

Rules Rules::mean(std::span<FieldRule> fields, std::span<const Piece> pieces, double missing) {
  double total_weight = 0;
  for (size_t i = 0; i < fields.size(); ++i) {
    fields[i].pieces = Range::of(i, i + 1);
    fields[i].if_null = pieces[i].slope * missing;
    total_weight += pieces[i].slope;
  }
  return sum(fields, pieces, total_weight);
}

void Rules::validate() const {
  for (const FieldRule& field : fields) validate_field(*this, field);
  const Rules right = with_totals(fields, pieces, divisor, extras);
  require(!fields.empty() && divisor > 0 && extras.if_unidentified <= 0 &&
              std::isfinite(extras.ceiling_unit) && std::isfinite(divisor) &&
              std::isfinite((highest - lowest) / divisor) && lowest == right.lowest &&
              highest == right.highest && slack == right.slack,
          "bad rules");
}

}  // namespace pgk::record
