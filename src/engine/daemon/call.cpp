#include "engine/daemon/call.h"

#include "engine/daemon/supervisor_link.h"
#include "runtime/column.h"

namespace pgk::engine {
namespace {

using Clock = std::chrono::steady_clock;

// Enough huge pages for each of a backend's copying threads to have its own.
constexpr size_t kMaxBatchBytes = 32 * kMiB;
// More threads copy no faster.
constexpr size_t kMaxCopyThreads = 8;
constexpr size_t kMaxInputBytes = 16 * kMaxEntries;
constexpr size_t kMaxNameBytes = 64;
// Smaller buffers are not worth the supervisor's waking.
constexpr size_t kEntrustedBytes = kMiB;

// Batches take a small part of what the job leaves of the limit.
size_t choose_batch_bytes(const Request& request, size_t limit) {
  const size_t left = limit - std::min(limit, request.input_bytes + request.estimate.memory.least);
  return batch_bytes(request.estimate, std::clamp(left / 32, 16 * kKiB, kMaxBatchBytes));
}

class Call : Sink {
 public:
  Call(Engine& engine, Connection& connection, const Request& request)
      : engine_(engine),
        connection_(connection),
        request_(request),
        check_([&connection] { connection.throw_if_hung_up(); }),
        context_(engine.cores, check_),
        listing_(engine.activity, connection.pid, request, context_),
        batch_bytes_(choose_batch_bytes(request, engine.memory.limit())) {}

  ~Call() override {
    engine_.last_call = Clock::now();
    if (keeps_buffer_) connection_.buffer_needed = Clock::now();
  }

  void serve() {
    // The backend asks again, and finds the next engine.
    if (engine_.retiring) throw Disconnected();
    Choice choice = idly([&] { return engine_.gpu.choose(request_, context_.threads(), check_); });
    listing_.on_gpu = choice.gpu;
    const double seconds = compute(choice);
    // Done comes last: only then does the backend know that its buffer stayed intact.
    while (taken_ < sent_) await_taken();
    connection_.send(Done{listing_.on_gpu, choice.reason, seconds});
  }

 private:
  // Waits without holding a core.
  template <class Wait>
  std::invoke_result_t<Wait> idly(const Wait& wait) {
    const SharedContext::Pause pause(context_);
    return wait();
  }

  Budget::Lease wait_for(Budget& budget, Need need) {
    return idly([&] {
      return budget.take(need, [&] {
        check_();
        if (request_.may_wait) return;
        throw Error(sqlstate::kOutOfMemory, "too little memory is free for a call inside another",
                    {}, std::string("Raise ") + budget.setting() + ".");
      });
    });
  }

  double compute(Choice& choice) {
    const Budget::Lease memory = admit();
    context_.memory = memory.bytes();
    const Job job = receive_job();
    const Estimate needs = estimate(job);
    require(needs.memory.least <= context_.memory, "it is larger than was announced");
    const std::optional<double> seconds =
        choice.gpu ? try_gpu(job, needs.gpu_memory, choice) : std::nullopt;
    return seconds ? *seconds : run_on_cores(job);
  }

  // Gets the job's working memory and a buffer, and tells the backend.
  Budget::Lease admit() {
    const size_t shared = round_up(request_.input_bytes + kBatchSlots * batch_bytes_, 64 * kKiB);
    const Need working = request_.estimate.memory;
    std::unique_ptr<SharedBuffer>& buffer = connection_.buffer;
    std::optional<Budget::Lease> lease;
    if (buffer && buffer->bytes().size() >= shared) lease = engine_.memory.try_take(working);

    const bool is_new = !lease;
    if (is_new) {
      // Waiting with memory in hand could deadlock.
      buffer.reset();
      lease = wait_for(engine_.memory, {working.least + shared, working.most + shared});
      buffer = std::make_unique<SharedBuffer>(context_, lease->split_off(shared));
      if (shared >= kEntrustedBytes) supervisor().post(kBufferNotice, buffer->descriptor());
    }
    // Small calls do not keep a large buffer alive.
    keeps_buffer_ = 4 * shared >= buffer->bytes().size();

    const size_t threads =
        std::clamp<size_t>(context_.threads() / engine_.activity.size(), 1, kMaxCopyThreads);
    const Descriptor none;
    connection_.send(Grant{batch_bytes_, threads}, is_new ? buffer->descriptor() : none);
    listing_.state = Activity::kRunning;
    return std::move(*lease);
  }

  Job receive_job() {
    const auto input = connection_.buffer->bytes().first(request_.input_bytes);
    Job job = expect<Job>(idly([&] { return connection_.receive(input); }));
    std::visit([](const auto& kind) { kind.validate(); }, job);
    return job;
  }

  // Nothing if the cores should do it after all.
  std::optional<double> try_gpu(const Job& job, Need need, Choice& choice) {
    Budget& budget = engine_.gpu.memory;
    std::optional<Budget::Lease> lease = budget.try_take(need);
    if (!lease && request_.may_use_cpu) {
      choice.reason = "other calls hold the GPU's memory";
      return std::nullopt;
    }
    if (!lease) {
      listing_.state = Activity::kWaiting;
      lease = wait_for(budget, need);
      listing_.state = Activity::kRunning;
    }
    try {
      return engine_.gpu.run(job, context_, *lease, *this).count();
    } catch (const GpuOutOfMemory& shortage) {
      if (!request_.may_use_cpu || sent_ > 0) throw;
      choice.reason = shortage.what();
      return std::nullopt;
    }
  }

  double run_on_cores(const Job& job) {
    listing_.on_gpu = false;
    const Clock::time_point start = Clock::now();
    run(job, context_, *this);
    return std::chrono::duration<double>(Clock::now() - start - time_returning_).count();
  }

  std::span<std::byte> reserve() override {
    context_.check();
    if (sent_ - taken_ == kBatchSlots) {
      await_taken();
      listing_.state = Activity::kRunning;
    }
    return connection_.buffer->bytes().subspan(
        request_.input_bytes + sent_ % kBatchSlots * batch_bytes_, batch_bytes_);
  }

  void commit(size_t bytes) override {
    connection_.send(Batch{bytes});
    ++sent_;
  }

  void await_taken() {
    listing_.state = Activity::kReturning;
    const Clock::time_point start = Clock::now();
    expect<Taken>(idly([&] { return connection_.receive(); }));
    time_returning_ += Clock::now() - start;
    ++taken_;
  }

  Engine& engine_;
  Connection& connection_;
  const Request& request_;
  const std::function<void()> check_;
  SharedContext context_;
  Activity::Listing listing_;
  const size_t batch_bytes_;
  bool keeps_buffer_ = false;
  size_t sent_ = 0;
  size_t taken_ = 0;
  Clock::duration time_returning_{};
};

}  // namespace

void serve_call(Engine& engine, Connection& connection, const Request& request) {
  const Need memory = request.estimate.memory;
  require(request.input_bytes <= kMaxInputBytes && request.input_bytes % kSpanAlignment == 0 &&
              memory.least <= memory.most && memory.most <= SIZE_MAX / 2 &&
              request.function.size() <= kMaxNameBytes,
          "impossible request");
  Call(engine, connection, request).serve();
}

}  // namespace pgk::engine
