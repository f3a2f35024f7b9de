#include "engine/daemon/job_call.h"

namespace pgk::engine {
namespace {

// Fills one slot while the backend reads the other.
class SlotSink : public Sink {
 public:
  explicit SlotSink(Call& call) : call_(call) {}

  bool has_sent() const { return sent_ > 0; }

  std::span<std::byte> reserve() override {
    call_.context.check();
    if (sent_ - taken_ == kSlots) {
      await_taken();
      call_.set_state(Activity::kRunning);
    }
    return call_.slot(sent_);
  }

  void commit(size_t bytes) override {
    call_.send(Output{bytes});
    ++sent_;
  }

  void await_all_taken() {
    while (taken_ < sent_) await_taken();
  }

  double seconds_waiting = 0;

 private:
  void await_taken() {
    const Stopwatch stopwatch(seconds_waiting);
    call_.set_state(Activity::kReturning);
    expect<Taken>(call_.receive());
    ++taken_;
  }

  Call& call_;
  size_t sent_ = 0;
  size_t taken_ = 0;
};

}  // namespace

void serve_job(std::unique_ptr<Call> call, const Job& job, const Connection& connection) {
  std::visit([](const auto& kind) { kind.validate(); }, job);
  require(estimate(job).memory.least <= call->context.memory.share(),
          "it is larger than was announced");
  SlotSink sink(*call);
  call->compute([&](auto& device) { run(job, device, sink); }, [&] { return !sink.has_sent(); });
  Done done{call->usage()};
  if (!done.on_gpu) done.kernel_seconds -= sink.seconds_waiting;
  // Done comes last: only then does the backend know that its buffer stayed intact.
  sink.await_all_taken();
  call.reset();
  connection.send(done);
}

}  // namespace pgk::engine
