#include "engine/control_groups.h"

#include <algorithm>
#include <fstream>

#include "runtime/portable.h"

namespace pgk::engine {
namespace {

using std::filesystem::path;

// No limit is written as "max" or -1, if the file is there at all.
size_t limit_in(const path& file) {
  int64_t number = 0;
  return std::ifstream(file) >> number && number > 0 ? number : SIZE_MAX;
}

size_t whole_cores(size_t quota, size_t period) {
  return quota == SIZE_MAX || period == SIZE_MAX ? SIZE_MAX : ceil_div(quota, period);
}

}  // namespace

// A container may mount its own group where the top one would be. Its path then leads nowhere, and
// the walk finds the limits at the top.
template <class Read>
size_t ControlGroups::tightest(const std::string& controller, const Read& read_limit) const {
  size_t limit = SIZE_MAX;
  std::ifstream memberships(root_ / "proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(memberships, number, ':') &&
                                               std::getline(memberships, controllers, ':') &&
                                               std::getline(memberships, group);) {
    const bool version_2 = controllers.empty();
    if (!version_2 && ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
      continue;
    path folder = root_ / "sys/fs/cgroup" / (version_2 ? "" : controller);
    limit = std::min(limit, read_limit(folder));
    for (const path& part : path(group).relative_path())
      limit = std::min(limit, read_limit(folder /= part));
  }
  return limit;
}

size_t ControlGroups::memory_bytes() const {
  return tightest("memory", [](const path& folder) {
    return std::min({limit_in(folder / "memory.max"), limit_in(folder / "memory.high"),
                     limit_in(folder / "memory.limit_in_bytes")});
  });
}

size_t ControlGroups::cores() const {
  return tightest("cpu", [](const path& folder) {
    size_t quota = 0;
    size_t period = 0;
    if (std::ifstream(folder / "cpu.max") >> quota >> period) return whole_cores(quota, period);
    return whole_cores(limit_in(folder / "cpu.cfs_quota_us"),
                       limit_in(folder / "cpu.cfs_period_us"));
  });
}

}  // namespace pgk::engine
