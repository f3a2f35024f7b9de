// The engine's rules for cores, memory and a failing GPU.
#include <gtest/gtest.h>

#include <future>
#include <thread>

#include "engine/daemon/budget.h"
#include "engine/supervisor/gpu_faults.h"
#include "runtime/buffer.h"
#include "runtime/cores.h"
#include "runtime/error.h"
#include "runtime/pool.h"

namespace pgk::test {
namespace {

using namespace std::chrono_literals;
using engine::Budget;

TEST(Cores, NoMoreThreadsComputeThanTheLimit) {
  for (const size_t limit : {1, 2}) {
    Cores cores;
    cores.set_limit(limit);
    std::atomic<size_t> computing = 0;
    std::atomic<size_t> too_many = 0;
    std::atomic<size_t> tasks = 0;
    const auto job = [&] {
      SharedContext(cores, [] {}).for_each(100, [&](size_t /*index*/) {
        too_many += ++computing > limit ? 1 : 0;
        std::this_thread::sleep_for(100us);
        --computing;
        ++tasks;
      });
    };
    std::vector<std::jthread> jobs(5);
    for (std::jthread& thread : jobs) thread = std::jthread(job);
    jobs.clear();
    EXPECT_EQ(too_many, 0);
    EXPECT_EQ(tasks, 500);
  }
}

TEST(Cores, AnEndlessJobLetsAnotherRunAndCanBeStopped) {
  Cores cores;
  std::atomic<bool> started = false;
  std::atomic<bool> stop = false;
  auto endless = std::async(std::launch::async, [&] {
    SharedContext context(cores, [&] {
      if (stop) throw std::runtime_error("stopped");
    });
    context.for_each(SIZE_MAX / 2, [&](size_t /*index*/) { started = true; });
  });
  while (!started) std::this_thread::yield();
  SharedContext(cores, [] {}).for_each(1, [&](size_t /*index*/) { stop = true; });
  EXPECT_THROW(endless.get(), std::runtime_error);
}

TEST(Budget, LargeCallsWaitInOrderAndSmallOnesGoAhead) {
  Budget budget("the limit");
  budget.set_limit(1600);
  auto first = budget.try_take({1000, 1000});
  auto second = std::async(std::launch::async, [&] {
    return budget.take({1000, 1000}, [] {}).bytes();
  });
  while (!budget.is_short()) std::this_thread::yield();
  EXPECT_FALSE(budget.try_take({500, 500}));
  EXPECT_TRUE(budget.try_take({100, 100}));
  first.reset();
  EXPECT_EQ(second.get(), 1000);
}

TEST(Budget, ACallThatCanSplitLeavesRoomAndOneThatCannotFitFails) {
  Budget budget("the limit");
  budget.set_limit(1600);
  EXPECT_EQ(budget.take({100, 9999}, [] {}).bytes(), 1400);
  EXPECT_THROW(budget.take({1601, 1601}, [] {}), Error);
  EXPECT_EQ(budget.take({1600, 1600}, [] {}).bytes(), 1600);
}

TEST(Memory, AJobGrowsIntoWhatIsFreeAndPastThatOnlyByNeed) {
  Budget budget("the limit");
  budget.set_limit(1600);
  Budget::Lease lease = budget.take({100, 100}, [] {});
  Memory memory;
  memory.admit(lease.bytes(), [&](Need need) { return lease.resize(need); });
  {
    const Buffer<char> held(memory, 300);
    EXPECT_EQ(memory.room(9999), 1100);
    EXPECT_FALSE(budget.try_take({300, 300}));
    const Buffer<char> needed(memory, 1500);
    EXPECT_TRUE(budget.is_short());
  }
  EXPECT_EQ(memory.room(0), 0);
  EXPECT_EQ(lease.bytes(), 100);
  EXPECT_EQ(memory.peak(), 1800);
}

TEST(Pool, ReusesItsItemsAndTrimsTheIdleOnesToOne) {
  Pool<int> pool(3);
  std::vector<std::shared_ptr<int>> lent{pool.try_borrow(), pool.try_borrow(), pool.try_borrow()};
  EXPECT_EQ(pool.try_borrow(), nullptr);
  for (const auto& item : lent) *item = 7;
  lent.resize(1);
  pool.trim();

  lent.insert(lent.end(), {pool.try_borrow(), pool.try_borrow()});
  EXPECT_EQ(*lent[0], 7);  // never given back
  EXPECT_EQ(*lent[1], 7);  // kept
  EXPECT_EQ(*lent[2], 0);  // new
}

TEST(GpuFaults, ThreeInTenMinutesSetTheGpuAsideForTen) {
  engine::GpuFaults faults;
  const auto start = engine::GpuFaults::Clock::now();
  for (const auto time : {0min, 6min, 12min}) faults.record(start + time);
  EXPECT_EQ(faults.set_aside_for(start + 12min), 0s);
  faults.record(start + 13min);
  EXPECT_EQ(faults.set_aside_for(start + 14min), 9min);
  EXPECT_EQ(faults.set_aside_for(start + 30min), 0s);
}

}  // namespace
}  // namespace pgk::test
