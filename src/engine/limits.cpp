#include "engine/limits.h"

#include <sys/resource.h>
#include <unistd.h>

#include "engine/control_groups.h"
#include "runtime/portable.h"

namespace pgk::engine {

size_t host_memory_bytes() {
  const size_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min(physical, ControlGroups().memory_bytes());
}

size_t thread_limit(size_t setting) { return setting > 0 ? setting : ControlGroups().cores(); }

size_t raise_descriptor_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlimit raised{files.rlim_max, files.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? files.rlim_max : files.rlim_cur;
}

Error over_limit(const char* setting, size_t needed, size_t limit) {
  const auto amount = [](size_t bytes) { return std::to_string(ceil_div(bytes, kMiB)) + " MB"; };
  return {sqlstate::kOutOfMemory,
          "this call needs " + amount(needed) + ", but " + setting + " allows " + amount(limit),
          "The call cannot be split any further.",
          std::string("Raise ") + setting + ", or take the input in parts."};
}

}  // namespace pgk::engine
