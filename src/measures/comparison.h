// Every measure there is, and how a search is told which to use.
#pragma once

#include <variant>

#include "measures/edit/probe.h"
#include "measures/jaro_winkler/probe.h"
#include "measures/record/measure.h"
#include "measures/trigram/probe.h"

namespace pgk::measures {

using AnyMeasure =
    std::variant<jaro_winkler::Measure, edit::Measure, trigram::Measure, record::Measure>;

template <class Measure>
concept HasProbe = requires(Measure measure, Pacer pacer) {
  make_probe(measure, {}, {}, pacer);
};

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

  bool has_probe() const {
    return std::visit([](const auto& chosen) { return HasProbe<decltype(chosen)>; }, choice);
  }

  // Null unless it has one. The pacer must outlive it.
  std::unique_ptr<Probe> probe(Bytes text, Pacer& pacer) const {
    return std::visit(
        [&](const auto& chosen) -> std::unique_ptr<Probe> {
          if constexpr (HasProbe<decltype(chosen)>) {
            return make_probe(chosen, encoding, text, pacer);
          } else {
            return nullptr;
          }
        },
        choice);
  }

  // `device` is a Context or a Gpu.
  template <class Device>
  std::unique_ptr<search::Scanner> scanner(Device& device,
                                           const search::TiledTargets& targets) const {
    if constexpr (std::is_same_v<Device, Gpu>) {
      return std::visit([&](const auto& chosen) { return chosen.gpu_scanner(device, targets); },
                        choice);
    } else {
      return search::cpu_scanner(device, targets);
    }
  }
};

}  // namespace pgk::measures
