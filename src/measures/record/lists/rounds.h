// Takes a scan's queries along their routes.
#pragma once

#include "measures/record/lists/close_values.h"
#include "measures/record/lists/survey.h"

namespace pgk::record::lists {

// The most that a query takes here for each field, but for the heap of its best pairs.
constexpr size_t kBytesPerRoutedField = 3 * sizeof(Step);

// Hands the scan their pairs, and returns the queries that are left to the tiles, whose cutoffs may
// have risen.
Buffer<uint32_t> follow_routes(Context& context, Device& device, const Walk& walk,
                               const Survey& survey, Tally& tally);

}  // namespace pgk::record::lists
