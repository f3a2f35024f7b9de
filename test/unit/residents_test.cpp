// Which residents the engine keeps, and for how long.
#include "engine/daemon/residents.h"

#include <gtest/gtest.h>

#include <future>
#include <thread>

#include "runtime/cores.h"

namespace pgk::test {
namespace {

using namespace std::chrono_literals;
using engine::Budget;
using engine::Residents;
using Names = std::vector<std::string>;

class Residing : public testing::Test {
 protected:
  static constexpr size_t kEach = 100 * kKiB;

  // Three residents fit.
  Residing() { memory.set_limit(4 * kEach); }

  // As a backend would, and whether it was a hit.
  bool use(const std::string& name) {
    if (residents.find(name)) {
      residents.count_hit(name);
      return true;
    }
    Residents::Invitation invitation;
    if (residents.count_miss(name, invitation).room >= kEach) {
      const auto account = std::make_shared<engine::Account>(cores, [] {});
      account->open(memory.take({kEach, kEach}, [] {}));
      account->context.pause();
      residents.add(std::make_shared<engine::Resident>(engine::ResidentName{name}, account));
    }
    return false;
  }

  void use_twice(const Names& names) {
    for (const std::string& name : names) {
      use(name);
      use(name);
    }
  }

  Names kept() const {
    Names names{"a", "b", "c", "d"};
    std::erase_if(names, [&](const std::string& name) { return !residents.find(name); });
    return names;
  }

  Cores cores;
  Budget memory{"the limit"};
  Budget gpu_memory{"the GPU's limit"};
  Residents residents{memory, gpu_memory};
};

TEST_F(Residing, OneBackendAtATimeIsInvitedFromTheSecondUseOn) {
  Residents::Invitation first;
  Residents::Invitation second;
  EXPECT_EQ(residents.count_miss("a", first).room, 0);
  EXPECT_EQ(residents.count_miss("a", first).room, 3 * kEach);
  EXPECT_EQ(residents.count_miss("a", second).room, 0);
  first.reset();
  EXPECT_EQ(residents.count_miss("a", second).room, 3 * kEach);
}

TEST_F(Residing, TheyGoAfterTenIdleMinutes) {
  use_twice({"a", "b"});
  const auto between = Residents::Clock::now();
  std::this_thread::sleep_for(2ms);
  use("b");
  EXPECT_FALSE(residents.tidy(between + 9min));
  EXPECT_TRUE(residents.tidy(between + 10min + 1ms));
  EXPECT_EQ(kept(), Names{"b"});
  EXPECT_EQ(memory.used(), kEach);
}

TEST_F(Residing, ANewcomerDisplacesTheOneThatWasUsedLongestAgo) {
  use_twice({"a", "b", "c"});
  use("a");
  use_twice({"d"});
  EXPECT_EQ(kept(), (Names{"a", "c", "d"}));
}

TEST_F(Residing, TooManyUsedInTurnDoNotDisplaceEachOther) {
  size_t hits = 0;
  for (int round = 0; round < 10; ++round) {
    for (const char* name : {"a", "b", "c", "d"}) hits += use(name) ? 1 : 0;
  }
  EXPECT_EQ(hits, 8 * 3);
}

TEST_F(Residing, ACallTakesOnlyAsManyAsItNeedsAndNoneThatIsInUse) {
  use_twice({"a", "b", "c"});
  const auto in_use = residents.find("a");
  EXPECT_FALSE(memory.try_take({5 * kEach, 5 * kEach}));
  EXPECT_TRUE(memory.try_take({2 * kEach, 4 * kEach}));
  EXPECT_EQ(kept(), (Names{"a", "c"}));
}

TEST_F(Residing, ACallThatWaitsGetsTheMemoryOfOneInUseWhenThatUseEnds) {
  use_twice({"a"});
  auto in_use = residents.find("a");
  auto waiter = std::async(std::launch::async, [&] {
    return memory.take({4 * kEach, 4 * kEach}, [] {}).bytes();
  });
  while (!residents.tidy()) std::this_thread::yield();
  EXPECT_EQ(kept(), Names{});
  EXPECT_EQ(memory.used(), kEach);
  in_use.reset();
  EXPECT_EQ(waiter.get(), 4 * kEach);
}

TEST_F(Residing, TheyFollowALowerLimit) {
  use_twice({"a", "b", "c"});
  memory.set_limit(2 * kEach);
  residents.tidy();
  EXPECT_EQ(kept(), Names{"c"});
}

}  // namespace
}  // namespace pgk::test
