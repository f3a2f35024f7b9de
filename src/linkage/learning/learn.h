// Learns a model from rows alone. README.md, in the folder above, has the method.
#pragma once

#include "linkage/model.h"
#include "linkage/table.h"

namespace pgk::linkage {

// What a user has fixed for one field.
struct FieldOptions {
  uint32_t measure = kNone;
  uint32_t identifies = 0;
};

struct Lesson {
  Model model;
  std::vector<Finding> findings;
};

// `values` are those of `texts`. `options` has none, or one for each field.
Lesson learn(Context& context, const Table& texts, const Table& values,
             std::span<const FieldOptions> options, const Advance& advance);

// For admission, beyond the values.
size_t bytes_to_learn(size_t rows, size_t fields, size_t letters);
// On one core.
double seconds_to_learn(size_t rows, size_t fields, size_t letters);

}  // namespace pgk::linkage
