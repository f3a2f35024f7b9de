// Chooses the fields that are worth learning from, by how often the nearest rows agree in them.
#pragma once

#include "linkage/learning/pairs.h"

namespace pgk::linkage {

// Of fields that should be left out, so that at most kMostFields stay. Those `needed` go last.
std::vector<Finding> find_needless_fields(Context& context, const Population& population,
                                          std::span<const Profile> profiles,
                                          const TrainingPairs& pairs,
                                          std::span<const uint32_t> needed);

}  // namespace pgk::linkage
