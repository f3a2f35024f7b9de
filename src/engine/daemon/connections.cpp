#include "engine/daemon/connections.h"

#include <sys/epoll.h>

#include <thread>

#include "engine/daemon/supervisor_link.h"

namespace pgk::engine {
namespace {

using namespace std::chrono_literals;

// A connection has a socket and a shared buffer. CUDA's driver takes most of the others.
constexpr size_t kDescriptorsEach = 2;
constexpr size_t kOtherDescriptors = 96;
// How long a thread waits for its backend's next message.
constexpr auto kLinger = 20ms;

}  // namespace

Connections::Connections(Engine& engine, size_t descriptor_limit)
    : engine_(engine),
      limit_((std::max(descriptor_limit, kOtherDescriptors + 8) - kOtherDescriptors) /
             kDescriptorsEach),
      epoll_(checked(epoll_create1(EPOLL_CLOEXEC), "could not create an epoll instance")) {}

bool Connections::make_room() {
  const std::lock_guard lock(mutex_);
  if (open_ >= limit_) {
    const auto idle = std::ranges::find_if(resting_, &Connection::may_be_closed);
    if (idle != resting_.end()) resting_.erase(idle);
  }
  crowded_ = open_ >= limit_;
  return !crowded_;
}

void Connections::accept(const Socket& listener) {
  Socket socket(checked(accept4(listener.number(), nullptr, nullptr, SOCK_CLOEXEC), "accept"));
  const ucred peer = socket.peer();
  if (peer.uid != geteuid()) return log("refused a connection from another user");
  auto* const connection = new Connection(engine_, std::move(socket), peer.pid);
  ++open_;
  start_thread(Owned(connection, [this](const Connection* closed) {
    delete closed;
    --open_;
  }));
}

void Connections::resume() {
  std::unique_lock lock(mutex_);
  epoll_event event{};
  if (epoll_wait(epoll_.number(), &event, 1, 0) != 1) return;
  const auto place = std::ranges::find(resting_, event.data.ptr, &Owned::get);
  const Owned connection = std::move(*place);
  resting_.erase(place);
  epoll_ctl(epoll_.number(), EPOLL_CTL_DEL, connection->socket.number(), nullptr);
  lock.unlock();
  start_thread(connection);
}

void Connections::tidy() {
  const std::lock_guard lock(mutex_);
  resting_.remove_if([](const Owned& connection) { return connection->is_in_the_way(); });
  for (const Owned& connection : resting_) connection->tidy();
}

void Connections::start_thread(const Owned& connection) try {
  std::thread(&Connections::serve, this, connection).detach();
} catch (const std::exception& error) {
  connection->refuse(Error(sqlstate::kOutOfMemory, "the pg_kernels engine could not start a thread",
                           std::string("It is short of memory or of processes: ") + error.what()));
}

void Connections::serve(Owned connection) {
  while (connection->answer_next()) {
    if (crowded_ && connection->may_be_closed()) return;
    connection->tidy();
    if (!connection->socket.wait_readable(kLinger)) return put_to_rest(std::move(connection));
  }
}

// If that fails, the connection is closed, and its backend connects again.
void Connections::put_to_rest(Owned connection) try {
  const std::lock_guard lock(mutex_);
  epoll_event event{.events = EPOLLIN, .data = {.ptr = connection.get()}};
  resting_.push_back(std::move(connection));
  if (epoll_ctl(epoll_.number(), EPOLL_CTL_ADD, resting_.back()->socket.number(), &event) < 0)
    resting_.pop_back();
} catch (const std::bad_alloc&) {
}

}  // namespace pgk::engine
