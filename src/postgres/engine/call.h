// One call of an array function, or one run of a join: runs its job or its search, and times it.
#pragma once

#include <array>
#include <chrono>

#include "engine/protocol/protocol.h"
#include "postgres/support/threads.h"

namespace pgk::postgres {

struct CallReport {
  bool on_gpu = false;
  std::array<char, 256> reason{};
  double kernel_ms = 0;
  double total_ms = 0;
};

// Null before this connection's first call.
const CallReport* last_call();

class SqlCall {
 public:
  // Make it once the arguments are detoasted.
  explicit SqlCall(const char* function) : function_(function) {}

  // Mostly for types that only PostgreSQL can compare.
  void keep_off_gpu(const char* reason = "this type has no GPU kernel") { off_gpu_ = reason; }

  // Passes the result to take(span of T), batch by batch.
  template <class T, class Take>
  void run(const engine::Job& job, const Take& take) {
    run_bytes(job, [&](std::span<const std::byte> batch) {
      take(std::span(reinterpret_cast<const T*>(batch.data()), batch.size() / sizeof(T)));
    });
  }

  // Passes the pairs of one batch of queries to `take`, in the order that search/session.h gives.
  void run_search(const measures::Comparison& comparison, const Side& targets,
                  const search::Batch& batch, Callback<std::span<const search::Pair>> take);

  // Keeps where and how fast it ran.
  void record(const engine::Usage& usage);

  // Writes a result of known size.
  void run_into(const engine::Job& job, std::span<std::byte> result);

  // This backend's share of the cores, for forming the result.
  size_t threads() const { return threads_; }

  // Ends the call, for pg_kernels_last_call.
  Datum finish(Datum result);

 private:
  using Clock = std::chrono::steady_clock;
  using Take = Callback<std::span<const std::byte>>;

  void run_bytes(const engine::Job& job, Take take);

  const char* function_;
  Clock::time_point start_ = Clock::now();
  const char* off_gpu_ = nullptr;
  size_t threads_ = 1;
  CallReport report_;
};

}  // namespace pgk::postgres
