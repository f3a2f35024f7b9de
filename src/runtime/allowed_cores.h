// How many cores this process may run on.
#pragma once

#include <sched.h>

#include <thread>

namespace pgk {

inline size_t allowed_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                             : std::thread::hardware_concurrency();
}

}  // namespace pgk
