// Searches records by lists where that is quicker than by tiles. README.md has the method.
#pragma once

#include "measures/record/lists/device.h"
#include "measures/record/measure.h"

namespace pgk::record::lists {

// `tiles` is the device's other scanner of these targets. Keeps the arrays of the rules.
std::unique_ptr<search::Scanner> with_lists(Context& context, const Measure& measure,
                                            const search::TiledTargets& targets,
                                            std::unique_ptr<Device> device,
                                            std::unique_ptr<search::Scanner> tiles);

}  // namespace pgk::record::lists
