// A model of linkage as users store it; docs/reference.md has the format. Every later release must
// read it, and score the same by it.
#pragma once

#include "linkage/rubric.h"
#include "postgres/values/model_cache.h"

namespace pgk::postgres {

struct LinkageModel {
  LinkageModel(linkage::Model read, std::vector<std::string> names)
      : model(std::move(read)), names(std::move(names)), rubric(model) {}

  // Whether it is for so many fields, and has none of these names in another place.
  bool fits(std::span<const char* const> given) const {
    return given.size() == names.size() && !misplaced(given);
  }
  void require_fields(std::span<const char* const> given, const char* argument) const;

  linkage::Model model;
  std::vector<std::string> names;  // of the fields
  linkage::OwnedRubric rubric;

 private:
  std::optional<size_t> misplaced(std::span<const char* const> given) const;
};

Datum write_linkage_model(const linkage::Model& model, std::span<const char* const> names);

// From C++. Fails if the model is damaged.
LinkageModel read_linkage_model(Datum value);

using LinkageCache = ModelCache<read_linkage_model>;

std::optional<linkage::Measure> find_linkage_measure(const JsonbValue* name);
// All of their names, for a message.
const char* linkage_measures();

}  // namespace pgk::postgres
