// The limits that a container or systemd puts on this process, under cgroup v1 or v2.
#pragma once

#include <filesystem>

namespace pgk::engine {

class ControlGroups {
 public:
  // `root` holds proc/ and sys/.
  explicit ControlGroups(std::filesystem::path root = "/") : root_(std::move(root)) {}

  // Each is the tightest of the process's group and those above it, or SIZE_MAX if none has one.
  size_t memory_bytes() const;
  size_t cores() const;  // a quota, rounded up

 private:
  template <class Read>
  size_t tightest(const std::string& controller, const Read& read_limit) const;

  std::filesystem::path root_;
};

}  // namespace pgk::engine
