#include "postgres/engine/link.h"

#include "engine/protocol/files.h"
#include "postgres/engine/supervisor.h"
#include "postgres/support/border.h"
#include "postgres/support/descriptors.h"

namespace pgk::postgres {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using engine::Client;

constexpr auto kStartPatience = 10s;
constexpr auto kObituaryPatience = 2s;
constexpr auto kRetryDelay = 1s;
// A supervisor may find another one still on its way out, and an engine may die as it greets.
constexpr int kMostStarts = 2;
constexpr int kMostLostEngines = 5;

std::unique_ptr<Link> idle_link;

void wait_readable(int descriptor) {
  call_postgres([&] {
    for (int events = 0; (events & WL_SOCKET_READABLE) == 0;) {
      CHECK_FOR_INTERRUPTS();
      events = WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_SOCKET_READABLE | WL_EXIT_ON_PM_DEATH,
                                 descriptor, -1, PG_WAIT_EXTENSION);
      if ((events & WL_LATCH_SET) != 0) ResetLatch(MyLatch);
    }
  });
}

void nap() {
  call_postgres([] {
    WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, 1, PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
  });
}

[[noreturn]] void fail_to_start() {
  const auto obituary = engine::read_obituary();
  throw EngineUnavailable(obituary ? obituary->cause : "it did not start; see the server's log");
}

class Starter {
 public:
  // Takes the next step towards an engine, when none is listening.
  void step() {
    if (!lock_) {
      lock_ = engine::try_lock(engine::Lock::kStarting);
      return;  // look again: the lock's last holder may have started one
    }
    if (worker_ != nullptr && !has_stopped()) return;
    // A supervisor is about to listen, or to notice that its socket has been removed.
    if (engine::is_locked(engine::Lock::kListening)) return;
    if (starts_++ == kMostStarts) fail_to_start();
    worker_ = register_supervisor();
    if (worker_ == nullptr) {
      throw EngineUnavailable("no background worker slot is free; raise max_worker_processes");
    }
  }

 private:
  bool has_stopped() const {
    BgwHandleStatus status = BGWH_STOPPED;
    pid_t pid = 0;
    call_postgres([&] { status = GetBackgroundWorkerPid(worker_, &pid); });
    return status == BGWH_STOPPED;
  }

  engine::Descriptor lock_;
  BackgroundWorkerHandle* worker_ = nullptr;
  int starts_ = 0;
};

std::unique_ptr<Link> connect(IfAbsent if_absent) {
  Starter starter;
  int lost = 0;
  for (const auto deadline = Clock::now() + kStartPatience; Clock::now() < deadline; nap()) {
    // A supervisor whose engine has died would take a connection as the sign to start another.
    if (if_absent == IfAbsent::kGiveUp && !engine::is_locked(engine::Lock::kRunning))
      throw EngineUnavailable("it is not running");
    engine::Socket socket = engine::Socket::connect(engine::kSocketFile);
    if (!socket) {
      if (if_absent == IfAbsent::kGiveUp) throw EngineUnavailable("it is not listening");
      starter.step();
      continue;
    }
    auto link = std::make_unique<Link>(std::move(socket));
    const Client::Greeting greeting = link->greet();
    if (greeting == Client::Greeting::kWelcomed) return link;
    if (greeting == Client::Greeting::kStaleLibrary) {
      throw EngineUnavailable(
          "this connection's library does not match the installed engine's version; reconnect");
    }
    if (++lost == kMostLostEngines) break;
  }
  fail_to_start();
}

// Spares the postmaster a doomed start for each call.
std::unique_ptr<Link> connect_unless_failing(IfAbsent if_absent) {
  static Clock::time_point retry_at;
  static std::string failure;
  if (if_absent == IfAbsent::kStart && Clock::now() < retry_at) throw EngineUnavailable(failure);
  try {
    return connect(if_absent);
  } catch (const std::runtime_error& error) {
    if (if_absent == IfAbsent::kStart) {
      retry_at = Clock::now() + kRetryDelay;
      failure = error.what();
    }
    throw EngineUnavailable(error.what());
  }
}

}  // namespace

Link::Link(engine::Socket socket) : Client(std::move(socket), wait_readable) {
  bool is_allowed = false;
  call_postgres([&] { is_allowed = acquire_descriptor(); });
  if (!is_allowed) throw EngineUnavailable("this connection has too many searches open");
}

Link::~Link() { ReleaseExternalFD(); }

void Link::report_lost_engine() const {
  std::string cause = "it closed the connection";
  for (const auto deadline = Clock::now() + kObituaryPatience; Clock::now() < deadline; nap()) {
    if (const auto obituary = engine::read_obituary();
        obituary && obituary->engine_pid == engine_pid()) {
      cause = obituary->cause;
      break;
    }
  }
  throw Error(
      sqlstate::kSystemError, "the pg_kernels engine ended during this call: " + cause,
      cause.find("signal 9:") == std::string::npos ? "" : "The host may have run out of memory.",
      "Run the query again: the next call starts a new engine.");
}

std::unique_ptr<Link> borrow_link(IfAbsent if_absent, const std::function<void(Link&)>& begin) {
  for (int lost = 1;; ++lost) {
    // A call made while another is open finds no idle link, and opens its own.
    if (idle_link && !idle_link->is_at_rest()) idle_link.reset();
    std::unique_ptr<Link> link =
        idle_link ? std::move(idle_link) : connect_unless_failing(if_absent);
    try {
      begin(*link);
      return link;
    } catch (const engine::Disconnected&) {
      if (lost == kMostLostEngines) link->report_lost_engine();
    }
  }
}

void give_back(std::unique_ptr<Link> link) { idle_link = std::move(link); }

}  // namespace pgk::postgres
