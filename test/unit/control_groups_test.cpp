#include "engine/control_groups.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <map>

namespace pgk::test {
namespace {

using Limits = std::pair<size_t, size_t>;  // bytes, cores

Limits limits_under(const std::string& memberships, std::map<std::string, std::string> files) {
  const std::filesystem::path root = testing::TempDir() + "cgroup-" + std::to_string(getpid());
  files["../../../proc/self/cgroup"] = memberships;
  for (const auto& [name, content] : files) {
    const std::filesystem::path file = (root / "sys/fs/cgroup" / name).lexically_normal();
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << content << '\n';
  }
  const engine::ControlGroups groups(root);
  const Limits limits{groups.memory_bytes(), groups.cores()};
  std::filesystem::remove_all(root);
  return limits;
}

TEST(ControlGroups, AContainerUnderVersion2) {
  EXPECT_EQ(limits_under("0::/", {{"memory.max", "4096"}, {"cpu.max", "150000 100000"}}),
            Limits(4096, 2));
}

TEST(ControlGroups, TheTightestOfASystemdUnitAndItsSlice) {
  EXPECT_EQ(limits_under("0::/db.slice/pg.service", {{"db.slice/memory.max", "9000"},
                                                     {"db.slice/cpu.max", "300000 100000"},
                                                     {"db.slice/pg.service/memory.max", "max"},
                                                     {"db.slice/pg.service/memory.high", "7000"},
                                                     {"db.slice/pg.service/cpu.max", "max 100000"},
                                                     {"other.slice/memory.max", "1"}}),
            Limits(7000, 3));
}

TEST(ControlGroups, Version1WithTheGroupAtItsPathOrAtTheTop) {
  EXPECT_EQ(limits_under("5:cpuset:/x\n4:memory:/a/b\n2:cpu,cpuacct:/docker/f00d\n0::/",
                         {{"memory/memory.limit_in_bytes", "9223372036854771712"},
                          {"memory/a/b/memory.limit_in_bytes", "2048"},
                          {"cpu/x/cpu.cfs_quota_us", "1"},
                          {"cpu/cpu.cfs_quota_us", "50000"},
                          {"cpu/cpu.cfs_period_us", "100000"}}),
            Limits(2048, 1));
}

TEST(ControlGroups, NoLimits) {
  EXPECT_EQ(limits_under("2:cpu:/",
                         {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}}),
            Limits(SIZE_MAX, SIZE_MAX));
}

}  // namespace
}  // namespace pgk::test
