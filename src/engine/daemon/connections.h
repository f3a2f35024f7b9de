// All of the engine's connections. One has a thread while its backend is talking, and otherwise
// rests here.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "engine/daemon/connection.h"

namespace pgk::engine {

class Connections {
 public:
  Connections(Engine& engine, size_t descriptor_limit);

  // For the main thread. At the limit, a newcomer waits in the listener's backlog until a
  // connection that is between calls has been closed, whose backend connects again when it needs
  // to.
  bool make_room();
  void accept(const Socket& listener);
  // Readable when a resting connection has a message, for which `resume` starts a thread.
  const Descriptor& alarm() const { return epoll_; }
  void resume();

  // Frees what resting connections keep, if it is stale or other calls need the memory.
  void tidy();

 private:
  using Owned = std::shared_ptr<Connection>;

  void start_thread(const Owned& connection);
  void serve(Owned connection);
  void put_to_rest(Owned connection);

  Engine& engine_;
  const size_t limit_;
  std::atomic<size_t> open_ = 0;
  std::atomic<bool> crowded_ = false;
  Descriptor epoll_;
  std::mutex mutex_;
  std::list<Owned> resting_;  // longest first
};

}  // namespace pgk::engine
