// What a call holds in the engine from its Request on: a share of the cores and of memory, perhaps
// the GPU, and its row in the activity.
#pragma once

#include "engine/daemon/connection.h"
#include "engine/daemon/supervisor_link.h"
#include "runtime/stopwatch.h"

namespace pgk::engine {

class Call {
 public:
  using Clock = std::chrono::steady_clock;

  // Chooses a device, waits for memory, and sends the Grant.
  Call(Engine& engine, Connection& connection, Request request);
  ~Call();

  // Waits without holding a core. The message's arrays are in the shared buffer.
  ToEngine receive();
  void send(const ToBackend& message) const { connection_.send(message); }
  std::span<std::byte> input() const;
  std::span<std::byte> slot(size_t number) const;
  // Makes room for a larger input and sends the Grant. False if that would mean waiting.
  bool widen(size_t input_bytes);

  // Runs work(Gpu&) or work(Context&). If the GPU is short of memory and may_move() agrees, the
  // call moves to the CPU for good, and the work is run again there.
  template <class Work, class MayMove>
  void compute(const Work& work, const MayMove& may_move) {
    if constexpr (PGK_CUDA) {
      try {
        if (Gpu* const device = gpu()) {
          const GpuInUse in_use;
          return work(*device);
        }
      } catch (const GpuOutOfMemory& shortage) {
        if (!request_.may_use_cpu || !may_move()) throw;
        leave_gpu(shortage.what());
      }
    }
    on_cpu([&] { work(static_cast<Context&>(context)); });
  }

  // Counts the work's time as the kernels'.
  template <class Work>
  auto on_cpu(const Work& work) {
    const Stopwatch stopwatch(cpu_seconds_);
    return work();
  }

  bool may_use_gpu() const { return request_.may_use_gpu; }
  Usage usage() const;
  void set_state(const char* state) { listing_.state = state; }

  const std::shared_ptr<Account> account;
  SharedContext& context = account->context;

 private:
  template <class Wait>
  std::invoke_result_t<Wait> idly(const Wait& wait);
  Budget::Lease wait_for(Budget& budget, Need need);
  size_t shared_bytes() const;
  void admit();
  void replace_buffer(Budget::Lease lease);
  void grant(bool new_buffer);
  Gpu* gpu();
  void leave_gpu(const std::string& reason);

  Engine& engine_;
  Connection& connection_;
  Request request_;
  const std::function<void()> check_;
  Activity::Listing listing_;
  const size_t slot_bytes_;
  Choice choice_;
  bool keeps_buffer_ = false;
  std::shared_ptr<Gpu> gpu_;
  double cpu_seconds_ = 0;
};

}  // namespace pgk::engine
