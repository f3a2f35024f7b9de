#include "postgres/support/settings.h"

#include <array>

#include "engine/limits.h"
#include "postgres/support/border.h"

namespace pgk::postgres {
namespace {

constexpr std::array<config_enum_entry, 4> kDevices{
    {{"auto", kAuto, false}, {"cpu", kCpu, false}, {"gpu", kGpu, false}, {}}};

int device = kAuto;
int max_threads = 0;
int max_memory_kb = 0;
int max_gpu_memory_kb = 0;
bool keep_resident = true;
bool enable_join = true;
int join_mem_kb = 0;

void define_limit(const char* name, const char* meaning, const char* if_zero, int* value,
                  int flags) {
  DefineCustomIntVariable(name, meaning, if_zero, value, 0, 0, INT_MAX, PGC_SIGHUP, flags, nullptr,
                          nullptr, nullptr);
}

}  // namespace

DeviceSetting device_setting() { return static_cast<DeviceSetting>(device); }

engine::Settings engine_settings() {
  return {static_cast<uint64_t>(max_threads), max_memory_kb * kKiB, max_gpu_memory_kb * kKiB};
}

size_t engine_memory() {
  // The default comes from files, which are too slow to read for each call.
  static const size_t by_default = engine::memory_limit(0);
  const size_t setting = engine_settings().max_memory;
  return setting > 0 ? setting : by_default;
}

bool keeps_resident() { return keep_resident; }

bool is_join_enabled() { return enable_join; }

size_t join_memory_setting() { return join_mem_kb * kKiB; }

void define_settings() {
  DefineCustomEnumVariable("pg_kernels.device", "Where array functions and joins run.",
                           "auto takes whichever is faster for the call. Results are the same.",
                           &device, kAuto, kDevices.data(), PGC_USERSET, 0, nullptr, nullptr,
                           nullptr);
  define_limit("pg_kernels.max_threads", "Cores for all connections together.",
               "0 means all that are available.", &max_threads, 0);
  define_limit(engine::kMaxMemory, "Working memory on the host for all connections together.",
               "0 means a quarter of the host's memory.", &max_memory_kb, GUC_UNIT_KB);
  define_limit(engine::kMaxGpuMemory, "GPU memory for all connections together.",
               "0 means half of the card's memory.", &max_gpu_memory_kb, GUC_UNIT_KB);
  DefineCustomBoolVariable("pg_kernels.keep_resident",
                           "Lets the engine keep stored arrays prepared between calls.",
                           "Results are the same.", &keep_resident, keep_resident, PGC_USERSET, 0,
                           nullptr, nullptr, nullptr);
  DefineCustomBoolVariable("pg_kernels.enable_join", "Lets the planner use Fuzzy Joins.", nullptr,
                           &enable_join, enable_join, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr,
                           nullptr);
  DefineCustomIntVariable("pg_kernels.join_mem", "What one Fuzzy Join holds in its backend.",
                          "0 means a quarter of max_memory, but at least 1GB.", &join_mem_kb, 0, 0,
                          MAX_KILOBYTES, PGC_USERSET, GUC_UNIT_KB | GUC_EXPLAIN, nullptr, nullptr,
                          nullptr);
  MarkGUCPrefixReserved("pg_kernels");
}

}  // namespace pgk::postgres
