// Decides whether a call runs in its backend or in the engine. C++ side.
#pragma once

#include "postgres/engine/link.h"

namespace pgk::postgres {

// One core, and the query's cancel.
class BackendContext : public Context {
 public:
  // Fails if the call could not keep within max_memory.
  explicit BackendContext(const Estimate& estimate);

  void check() override;
  size_t threads() const override { return 1; }
  void for_each(size_t count, const std::function<void(size_t)>& task) override;
};

// A trip to the engine and the waking of its threads would take about as long.
constexpr double kSmallCallSeconds = 500e-6;
constexpr const char* kSmallCall = "small enough to run in the backend";
constexpr size_t kBackendSlotBytes = 256 * kKiB;

// While one exists, this backend has a job in the engine. Another call can begin while that takes
// its results, from a domain's check or a user's operator, and must not wait for the first one's
// memory.
struct JobInEngine {
  JobInEngine() { ++count; }
  ~JobInEngine() { --count; }
  JobInEngine(const JobInEngine&) = delete;

  static inline int count = 0;
};

struct Placement {
  std::unique_ptr<Link> link;  // on which the call is admitted; null to run in the backend
  engine::Grant grant = {};
  std::string reason = {};  // for running in the backend

  engine::Client::Copy copier() const;
};

// Fills in the request's role and devices. `may_use_gpu` says whether the call has a GPU kernel.
// Throws EngineUnavailable.
Placement place_in_engine(engine::Request request, const engine::ToEngine& opening);

// The same if the call is large enough, and there is an engine. A search's buffer gets room for its
// first batch too.
Placement place_call(engine::Request request, const engine::ToEngine& opening,
                     const search::Batch* first_batch = nullptr);

}  // namespace pgk::postgres
