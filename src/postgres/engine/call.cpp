#include "postgres/engine/call.h"
#include "engine/limits.h"
#include "postgres/engine/engine_link.h"
#include "postgres/support/settings.h"

namespace pgk::postgres {
namespace {

// A trip to the engine and the waking of its threads would take about as long.
constexpr double kSmallCallSeconds = 500e-6;
constexpr size_t kLocalBatchBytes = 256 * kKiB;

CallReport last_report;
bool has_reported = false;

// Counts the calls that this backend has in the engine. One can begin while another takes its
// results, from a domain's check or a user's operator.
struct InEngine {
  InEngine() { ++count; }
  ~InEngine() { --count; }
  InEngine(const InEngine&) = delete;

  static inline int count = 0;
};

class BackendContext : public Context {
 public:
  void check() override { check_for_interrupts(); }
  size_t threads() const override { return 1; }
  void for_each(size_t count, const std::function<void(size_t)>& task) override {
    for (size_t i = 0; i < count; ++i) {
      check();
      task(i);
    }
  }
};

class BackendSink : public Sink {
 public:
  BackendSink(size_t batch_bytes, Callback<std::span<const std::byte>> take)
      : batch_(batch_bytes), take_(take) {}

  std::span<std::byte> reserve() override { return batch_; }
  void commit(size_t bytes) override {
    const auto start = std::chrono::steady_clock::now();
    call_postgres([&] { take_(batch_.first(bytes)); });
    time_taking += std::chrono::steady_clock::now() - start;
  }

  std::chrono::steady_clock::duration time_taking{};

 private:
  Buffer<std::byte> batch_;
  Callback<std::span<const std::byte>> take_;
};

void warn_once(const char* why) {
  static bool warned = false;
  if (std::exchange(warned, true)) return;
  call_postgres([&] {
    ereport(WARNING, errcode(ERRCODE_WARNING),
            errmsg("the pg_kernels engine cannot start: %s", why),
            errdetail("This connection computes on one core until it can."));
  });
}

}  // namespace

const CallReport* last_call() { return has_reported ? &last_report : nullptr; }

bool Call::needs_gpu() const { return fits_gpu_ && device_setting() == kGpu; }

void Call::run_bytes(const engine::Job& job, Take take) {
  call_cpp([&] {
    const Estimate estimate = engine::estimate(job);
    if (estimate.cpu_seconds < kSmallCallSeconds && !needs_gpu()) {
      return run_here(job, estimate, take, "small enough to run in the backend");
    }
    std::string why;
    try {
      if (run_in_engine(job, estimate, take)) return;
      return run_here(job, estimate, take, "in the backend, inside a call that holds the memory");
    } catch (const EngineUnavailable& unavailable) {
      why = unavailable.what();
    }
    if (needs_gpu()) {
      throw Error(sqlstate::kNotAvailable,
                  "pg_kernels.device is gpu, but the engine cannot start: " + why);
    }
    warn_once(why.c_str());
    run_here(job, estimate, take,
             ("in the backend, since the engine cannot start: " + why).c_str());
  });
}

bool Call::run_in_engine(const engine::Job& job, const Estimate& estimate, Take take) {
  const bool nested = InEngine::count > 0;
  const InEngine counted;
  bool admitted = false;
  const auto call = [&](engine::Client& client, bool& committed) {
    const engine::Request request{.function = function_,
                                  .role = GetUserId(),
                                  .may_use_cpu = !needs_gpu(),
                                  .may_use_gpu = fits_gpu_ && device_setting() != kCpu,
                                  .may_wait = !nested,
                                  .estimate = estimate};
    threads_ = client.reserve(request, job).copy_threads;
    admitted = committed = true;
    const engine::Done done = client.run(
        [&](std::span<const std::byte> from, std::byte* to) {
          call_postgres([&] { copy_on_threads(threads_, from, to); });
        },
        [&](std::span<const std::byte> batch) { call_postgres([&] { take(batch); }); });
    record(done.on_gpu, done.reason.c_str(), done.kernel_seconds);
  };
  try {
    with_engine(IfAbsent::kStart, call);
  } catch (const Error& error) {
    if (!nested || admitted || needs_gpu() || error.code != sqlstate::kOutOfMemory) throw;
  }
  return admitted;
}

void Call::run_here(const engine::Job& job, const Estimate& estimate, Take take,
                    const char* reason) {
  BackendContext context;
  if (estimate.cpu_seconds >= kSmallCallSeconds) {
    context.memory = engine::memory_limit(engine_settings().max_memory);
    if (estimate.memory.least > context.memory) {
      throw engine::over_limit(engine::kMaxMemory, estimate.memory.least, context.memory);
    }
  }
  BackendSink sink(batch_bytes(estimate, kLocalBatchBytes), take);
  const Clock::time_point start = Clock::now();
  engine::run(job, context, sink);
  record(false, reason,
         std::chrono::duration<double>(Clock::now() - start - sink.time_taking).count());
}

void Call::run_into(const engine::Job& job, std::span<std::byte> result) {
  run<std::byte>(job, [&](std::span<const std::byte> batch) {
    if (batch.size() > result.size()) elog(ERROR, "pg_kernels: result too long");
    copy_on_threads(threads_, batch, result.data());
    result = result.subspan(batch.size());
  });
  if (!result.empty()) elog(ERROR, "pg_kernels: result too short");
}

void Call::record(bool on_gpu, const char* reason, double kernel_seconds) {
  report_.on_gpu = on_gpu;
  report_.kernel_ms = 1000 * kernel_seconds;
  strlcpy(report_.reason.data(), fits_gpu_ ? reason : "this type has no GPU kernel",
          report_.reason.size());
}

Datum Call::finish(Datum result) {
  report_.total_ms = std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  last_report = report_;
  has_reported = true;
  return result;
}

}  // namespace pgk::postgres
