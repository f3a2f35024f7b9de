#include "measures/record/measure.h"

#include "measures/trigram/spelling.h"

namespace pgk::record {
namespace {

Sketch make_sketch(const TextsView& texts, size_t field, const search::Signature& signature) {
  if (texts.is_null(field)) return {};
  // Two empty texts may score 1, as if each had the same single character.
  const Symbols symbols = texts[field];
  if (symbols.empty()) return {1, 0, Sketch::kOne, 0, 1};
  return {signature.words[0], signature.words[1],
          static_cast<int32_t>(ceil_div(Sketch::kOne, symbols.size())),
          static_cast<uint16_t>(symbols[0]), static_cast<uint16_t>(symbols.size())};
}

bool is_often_null(const DistinctTexts& texts, size_t field) {
  const size_t step = texts.size() / search::kFeatureSample + 1;
  size_t nulls = 0;
  for (size_t text = 0; text < texts.size(); text += step)
    nulls += texts.view().is_null(text * texts.field_count + field) ? 1 : 0;
  return 16 * nulls * step > texts.size();
}

bool is_share(double value) { return value >= 0 && value <= 1; }

}  // namespace

void Measure::validate() const {
  rules.scoring.validate();
  const auto is_sound = [](const FieldRule& field) {
    return field.kind <= Kind::kTrigram && field.weight > 0 && is_share(field.floor);
  };
  require(!rules.fields.empty() && std::ranges::all_of(rules.fields, is_sound) &&
              is_share(rules.missing) && std::isfinite(rules.total_weight) &&
              rules.total_weight == Rules(rules.fields).total_weight,
          "bad rules");
}

search::Traits Measure::traits() const {
  return {.field_count = static_cast<uint32_t>(rules.fields.size()),
          .scores_nulls = true,
          .signature_bits = Sketch::kBits,
          .summary_size = sizeof(Sketch),
          .summarize = [](const TextsView& texts, size_t field, const search::Signature& signature,
                          void* summary) {
            *static_cast<Sketch*>(summary) = make_sketch(texts, field, signature);
          }};
}

Speller Measure::speller(size_t field) const {
  return rules.fields[field].kind == Kind::kTrigram ? trigram::spell : nullptr;
}

std::vector<FieldBound> Measure::bounds(const DistinctTexts& targets) const {
  std::vector<FieldBound> bounds;
  for (uint32_t field = 0; field < std::min(rules.fields.size(), search::kFilteredFields); ++field)
    bounds.emplace_back(rules, field, is_often_null(targets, field));
  // For unrelated texts, Jaro's bound shows about half as much as the others, unless a floor helps.
  std::ranges::stable_sort(
      std::span(bounds).subspan(1), std::greater(), [](const FieldBound& bound) {
        return bound.share * (bound.most_kept != FieldBound::kNever ? 3 : bound.is_jaro ? 1 : 2);
      });
  return bounds;
}

}  // namespace pgk::record
