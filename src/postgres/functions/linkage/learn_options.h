// The options of learn_linkage.
#pragma once

#include "linkage/learning/learn.h"
#include "postgres/support/border.h"

namespace pgk::postgres {

// One for each of the fields that have these names.
std::span<const linkage::FieldOptions> read_learn_options(Jsonb* options,
                                                          std::span<const char* const> names);

}  // namespace pgk::postgres
