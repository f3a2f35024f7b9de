#include "engine/supervisor/listener.h"

#include <sys/stat.h>

#include <thread>

#include "engine/protocol/files.h"

namespace pgk::engine {
namespace {

ino_t socket_file() {
  struct stat status {};
  return stat(kSocketFile, &status) == 0 ? status.st_ino : 0;
}

}  // namespace

bool Listener::open() {
  // One that is retiring may take a moment to let go.
  for (int tries = 1; !(lock_ = try_lock(Lock::kListening)); ++tries) {
    if (tries == 40) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  unlink(kObituaryFile);
  socket_ = Socket::listen(kSocketFile);
  file_ = socket_file();
  return true;
}

bool Listener::is_reachable() const { return socket_ && socket_file() == file_; }

void Listener::close() {
  if (is_reachable()) unlink(kSocketFile);
  if (socket_) shutdown(socket_.number(), SHUT_RDWR);
  socket_ = {};
  lock_ = {};
}

}  // namespace pgk::engine
