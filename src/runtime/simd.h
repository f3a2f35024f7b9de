// Highway's targets, and the choice among them. Include it before any of Highway's headers.
//
// Highway's own dispatch is in its shared library, which times the processor for several
// milliseconds when it is loaded. Every new connection would pay that, so only its headers are
// used.
#pragma once

#include <array>

// Scalable vectors cannot be kept in arrays, and the targets between those that are left add
// build time and no speed.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

namespace pgk::simd {

constexpr std::array kLevelNames{"baseline", "SSE4", "AVX2", "AVX512"};

inline int supported_level() noexcept {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("x86-64-v4")) return 3;
  if (__builtin_cpu_supports("x86-64-v3")) return 2;
  if (__builtin_cpu_supports("x86-64-v2")) return 1;
#endif
  return 0;
}

// Tests lower it.
inline int level = supported_level();

// Of a function's versions by level, the best that was built and can run.
template <class Function>
Function choose(const std::array<Function, kLevelNames.size()>& versions) {
  int chosen = level;
  while (versions[chosen] == nullptr) --chosen;
  return versions[chosen];
}

}  // namespace pgk::simd

#define PGK_FOR_THIS_PROCESSOR(function)                                                     \
  simd::choose<decltype(&HWY_STATIC_DISPATCH(function))>(                                    \
      {&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_SSE4(function), HWY_CHOOSE_AVX2(function), \
       HWY_CHOOSE_AVX3(function)})
