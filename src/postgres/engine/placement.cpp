#include "postgres/engine/placement.h"

#include "engine/limits.h"
#include "postgres/support/settings.h"
#include "postgres/support/threads.h"

namespace pgk::postgres {
namespace {

bool is_small(const Estimate& estimate) { return estimate.cpu_seconds < kSmallCallSeconds; }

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

BackendContext::BackendContext(const Estimate& estimate) {
  if (is_small(estimate)) return;
  const size_t limit = engine_memory();
  if (estimate.memory.least > limit)
    throw engine::over_limit(engine::kMaxMemory, estimate.memory.least, limit);
  memory.admit(limit);
}

void BackendContext::check() { check_for_interrupts(); }

void BackendContext::for_each(size_t count, const std::function<void(size_t)>& task) {
  for (size_t i = 0; i < count; ++i) {
    check();
    task(i);
  }
}

engine::Client::Copy Placement::copier() const {
  return [threads = grant.copy_threads](std::span<const std::byte> from, std::byte* to) {
    call_postgres([&] { copy_on_threads(threads, from, to); });
  };
}

Placement place_in_engine(engine::Request request, const engine::ToEngine& opening) {
  request.role = GetUserId();
  request.may_use_cpu = !request.may_use_gpu || device_setting() != kGpu;
  request.may_use_gpu = request.may_use_gpu && device_setting() != kCpu;
  Placement placement;
  placement.link = borrow_link(
      IfAbsent::kStart, [&](Link& link) { placement.grant = link.reserve(request, opening); });
  return placement;
}

Placement place_call(engine::Request request, const engine::ToEngine& opening,
                     const search::Batch* first_batch) {
  const bool needs_gpu = request.may_use_gpu && device_setting() == kGpu;
  if (is_small(request.estimate) && !needs_gpu) return {.reason = kSmallCall};

  if (first_batch != nullptr) request.input_bytes = engine::encode(*first_batch).shared_bytes;
  request.may_wait = JobInEngine::count == 0;
  try {
    return place_in_engine(request, opening);
  } catch (const EngineUnavailable& unavailable) {
    const std::string why = unavailable.what();
    if (needs_gpu) {
      throw Error(sqlstate::kNotAvailable,
                  "pg_kernels.device is gpu, but the engine cannot start: " + why);
    }
    warn_once(why.c_str());
    return {.reason = "in the backend, since the engine cannot start: " + why};
  } catch (const Error& error) {
    if (request.may_wait || needs_gpu || error.code != sqlstate::kOutOfMemory) throw;
    return {.reason = "in the backend, inside a call that holds the memory"};
  }
}

}  // namespace pgk::postgres
