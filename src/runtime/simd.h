// Chooses Highway's targets. Include it before any of Highway's headers.
#pragma once

// Scalable vectors cannot be kept in arrays, and the targets between those that are left add
// build time and no speed.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
