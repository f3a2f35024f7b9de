#include "measures/record/measure.h"

#include "measures/record/lists/scanner.h"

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

Symbols spell_ceilings(Encoding /*encoding*/, Bytes ceilings, std::vector<Symbol>& scratch) {
  scratch.assign(ceilings.begin(), ceilings.end());
  for (Symbol& ceiling : scratch) ceiling = std::min<Symbol>(ceiling, kNoCeiling);
  return scratch;
}

bool is_often_null(const DistinctTexts& texts, size_t field) {
  const size_t step = texts.size() / search::kFeatureSample + 1;
  size_t nulls = 0;
  for (size_t text = 0; text < texts.size(); text += step)
    nulls += texts.view().is_null(text * texts.field_count + field) ? 1 : 0;
  return 16 * nulls * step > texts.size();
}

// The most that a field surely loses for each unit of its gap. Within a piece, that is least at one
// of its ends.
double least_slope(const Rules& rules, const FieldRule& field) {
  const std::span pieces = rules.pieces.subspan(field.pieces.begin, field.pieces.size());
  double slope = field.highest - field.lowest;
  for (size_t i = 0; i < pieces.size() && pieces[i].from < 1; ++i) {
    if (i + 1 == pieces.size()) return std::min(slope, pieces[i].slope);
    for (const double score : {pieces[i].from, pieces[i + 1].from}) {
      if (score < 1) slope = std::min(slope, (field.highest - pieces[i].gain(score)) / (1 - score));
    }
  }
  return slope;
}

}  // namespace

FieldBound::FieldBound(const Rules& rules, uint32_t number, bool is_often_null) : number(number) {
  const FieldRule& field = rules.fields[number];
  const auto part = [&](double loss) {
    return loss > 0 ? loss / (rules.highest - rules.lowest) : 0;
  };
  const measures::Gap gap =
      measures::with_measure(field.formula, [](const auto& measure) { return measure.gap(); });
  const double exact_share =
      gap.kind == measures::Gap::kUnknown ? 0 : part(least_slope(rules, field)) * kWhole;
  const double floor = rules.pieces[field.pieces.begin].from;
  is_jaro = gap.kind == measures::Gap::kOfBoth;
  share = static_cast<int32_t>(exact_share);
  share_if_bonus = static_cast<int32_t>(exact_share * gap.if_same_initial);
  if (floor > 0) most_kept = static_cast<int32_t>(3 * Sketch::kOne * exact_share * (1 - floor)) + 2;
  whole_loss = static_cast<int32_t>(part(field.highest - field.lowest) * kLossOfAll);
  loss_if_null = static_cast<int32_t>(part(field.highest - field.if_null) * kLossOfAll);
  has_exceptions = floor > 0 || loss_if_null < 3 * Sketch::kOne * share || is_often_null;
}

search::Traits Measure::traits() const {
  return {.lowest_score = rules.lowest / rules.divisor,
          .highest_score = rules.highest / rules.divisor,
          .is_symmetric = true,
          .field_count = static_cast<uint32_t>(rules.field_count()),
          .scores_nulls = true,
          .signature_bits = Sketch::kBits,
          .summary_size = sizeof(Sketch),
          .summarize = [](const TextsView& texts, size_t field, const search::Signature& signature,
                          void* summary) {
            *static_cast<Sketch*>(summary) = make_sketch(texts, field, signature);
          }};
}

Spelling Measure::spelling(size_t field) const {
  return field < rules.fields.size() ? measures::spelling_of(rules.fields[field].formula)
                                     : Spelling{.speller = spell_ceilings};
}

std::unique_ptr<search::Scanner> Measure::cpu_scanner(Context& context,
                                                      const search::TiledTargets& targets) const {
  return lists::with_lists(context, *this, targets, lists::cpu_device(context, targets),
                           search::Measure::cpu_scanner(context, targets));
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
