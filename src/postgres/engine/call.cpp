#include "postgres/engine/call.h"

#include "postgres/engine/placement.h"
#include "postgres/engine/search_session.h"
#include "runtime/stopwatch.h"

namespace pgk::postgres {
namespace {

using Take = Callback<std::span<const std::byte>>;

CallReport last_report;
bool has_reported = false;

class BackendSink : public Sink {
 public:
  BackendSink(Memory& memory, size_t slot_bytes, Take take)
      : slot_(memory, slot_bytes), take_(take) {}

  std::span<std::byte> reserve() override { return slot_; }
  void commit(size_t bytes) override {
    const Stopwatch stopwatch(seconds_taking);
    call_postgres([&] { take_(slot_.first(bytes)); });
  }

  double seconds_taking = 0;

 private:
  Buffer<std::byte> slot_;
  Take take_;
};

double run_in_backend(const engine::Job& job, const Estimate& estimate, Take take) {
  BackendContext context(estimate);
  BackendSink sink(context.memory, slot_bytes(estimate, kBackendSlotBytes), take);
  double seconds = 0;
  {
    const Stopwatch stopwatch(seconds);
    engine::run(job, static_cast<Context&>(context), sink);
  }
  return seconds - sink.seconds_taking;
}

engine::Usage run_in_engine(Placement placement, Take take) {
  const JobInEngine counted;
  try {
    engine::Usage usage = placement.link->run(
        placement.copier(),
        [&](std::span<const std::byte> output) { call_postgres([&] { take(output); }); });
    give_back(std::move(placement.link));
    return usage;
  } catch (const engine::Disconnected&) {
    placement.link->report_lost_engine();
  }
}

}  // namespace

const CallReport* last_call() { return has_reported ? &last_report : nullptr; }

void SqlCall::run_bytes(const engine::Job& job, Take take) {
  call_cpp([&] {
    const Estimate estimate = engine::estimate(job);
    Placement placement = place_call(
        {.function = function_, .may_use_gpu = off_gpu_ == nullptr, .estimate = estimate}, job);
    threads_ = placement.grant.copy_threads;
    if (placement.link) return record(run_in_engine(std::move(placement), take));
    record({false, std::move(placement.reason), run_in_backend(job, estimate, take)});
  });
}

void SqlCall::run_search(const measures::Comparison& comparison, const Side& targets,
                         const search::Batch& batch, Callback<std::span<const search::Pair>> take) {
  call_cpp([&] {
    SearchSession session(function_, comparison, targets);
    session.ask(batch);
    for (std::span<const search::Pair> pairs; !(pairs = session.take()).empty();)
      call_postgres([&] { take(pairs); });
    record(session.usage());
  });
}

void SqlCall::run_into(const engine::Job& job, std::span<std::byte> result) {
  run<std::byte>(job, [&](std::span<const std::byte> batch) {
    if (batch.size() > result.size()) elog(ERROR, "pg_kernels: result too long");
    copy_on_threads(threads_, batch, result.data());
    result = result.subspan(batch.size());
  });
  if (!result.empty()) elog(ERROR, "pg_kernels: result too short");
}

void SqlCall::record(const engine::Usage& usage) {
  report_.on_gpu = usage.on_gpu;
  report_.kernel_ms = 1000 * usage.kernel_seconds;
  strlcpy(report_.reason.data(), off_gpu_ == nullptr ? usage.reason.c_str() : off_gpu_,
          report_.reason.size());
}

Datum SqlCall::finish(Datum result) {
  report_.total_ms = std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  last_report = report_;
  has_reported = true;
  return result;
}

}  // namespace pgk::postgres
