#include "engine/limits.h"

#include <unistd.h>

#include <fstream>

#include "runtime/portable.h"

namespace pgk::engine {

size_t host_memory_bytes() {
  const size_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  size_t container = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> container ? std::min(physical, container)
                                                                 : physical;
}

Error over_limit(const char* setting, size_t needed, size_t limit) {
  const auto amount = [](size_t bytes) { return std::to_string(ceil_div(bytes, kMiB)) + " MB"; };
  return {sqlstate::kOutOfMemory,
          "this call needs " + amount(needed) + ", but " + setting + " allows " + amount(limit),
          "The call cannot be split any further.",
          std::string("Raise ") + setting + ", or pass smaller arrays."};
}

}  // namespace pgk::engine
