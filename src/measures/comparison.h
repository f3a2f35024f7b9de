// How a search is told which measure to use.
#pragma once

#include "measures/record/measure.h"
#include "measures/tfidf/measure.h"

namespace pgk::measures {

using AnyMeasure = TextMeasures::Or<record::Measure, tfidf::Measure>;

inline AnyMeasure measure_of(const Formula& formula) {
  return with_measure(formula, [](const auto& measure) { return AnyMeasure(measure); });
}

// How texts are compared.
struct Comparison {
  AnyMeasure choice;
  Encoding encoding;

  void serialize(auto&& visit) { visit(choice, encoding); }

  const search::Measure& measure() const {
    return std::visit([](const auto& chosen) -> const search::Measure& { return chosen; }, choice);
  }

  void validate(const Side& side) const {
    encoding.validate();
    measure().validate();
    side.validate();
    require(side.field_count == measure().traits().field_count, "wrong number of fields");
  }

  // `device` is a Context or a Gpu.
  template <class Device>
  std::unique_ptr<search::Scanner> scanner(Device& device,
                                           const search::TiledTargets& targets) const {
    if constexpr (std::is_same_v<Device, Gpu>) {
      return std::visit([&](const auto& chosen) { return chosen.gpu_scanner(device, targets); },
                        choice);
    } else {
      return measure().cpu_scanner(device, targets);
    }
  }
};

}  // namespace pgk::measures
