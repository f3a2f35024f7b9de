// Sizes that decide speed and memory, and never a result.
#pragma once

#include "runtime/portable.h"

namespace pgk::tfidf {

// A query's targets are all scored if there are no more than this.
constexpr uint32_t kFewTargets = 48;

// Reading more lists than a cutoff demands leaves fewer targets to score. See Bound.
constexpr float kMarginShare = 0.75F;
constexpr float kWidestMargin = 0.25F;

// A core reads so many bits of a bitmap in the time of one place in a list. A pass over bitmaps
// takes as long as if there were so many more of them.
constexpr size_t kBitsPerPlace = 128;
constexpr size_t kBitmapsPerPass = 6;

// Targets whose tallies are held at once: by a core in its cache, and by a block of the GPU in its
// shared memory.
constexpr uint32_t kCpuWindow = 256 << 10;
constexpr uint32_t kGpuWindow = 16 << 10;
// A block cannot pause within a window, so one of long texts has fewer.
constexpr size_t kGpuWindowTrigrams = 2 << 20;

}  // namespace pgk::tfidf
