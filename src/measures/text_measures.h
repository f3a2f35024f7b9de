// Every measure of two texts.
#pragma once

#include <array>
#include <string_view>
#include <variant>

#include "measures/edit/measure.h"
#include "measures/jaro_winkler/measure.h"
#include "measures/trigram/measure.h"

namespace pgk::measures {

template <class... Measures>
struct MeasureList {
  using Formula = std::variant<typename Measures::Formula...>;
  template <class... Others>
  using Or = std::variant<Measures..., Others...>;
};

using TextMeasures = MeasureList<jaro_winkler::Measure, edit::Measure, trigram::Measure>;

// Any of them, as a plain value that both devices can read.
using Formula = TextMeasures::Formula;

// As users name them, for a record's fields.
struct NamedFormula {
  std::string_view name;
  Formula formula;
  double floor = 0;
};

constexpr auto kNamedFormulas = std::to_array<NamedFormula>({
    {"jaro_winkler", jaro_winkler::Formula{}},
    {"jaro", jaro_winkler::Formula{.prefix_weight = 0}},
    {"edit", edit::Formula{.is_similarity = true}},
    {"osa", edit::Formula{.is_similarity = true, .swaps = true}},
    {"trigram", trigram::Formula{}},
    {"exact", edit::Formula{.is_similarity = true}, 1},
});

// Returns use(measure).
template <class Use>
auto with_measure(const Formula& formula, const Use& use) {
  return std::visit([&]<class Own>(const Own& own) { return use(typename Own::Measure(own)); },
                    formula);
}

inline search::Traits traits_of(const Formula& formula) {
  return with_measure(formula, [](const TextMeasure& measure) { return measure.traits(); });
}

inline Spelling spelling_of(const Formula& formula) {
  return with_measure(formula, [](const TextMeasure& measure) { return measure.spelling(0); });
}

}  // namespace pgk::measures
