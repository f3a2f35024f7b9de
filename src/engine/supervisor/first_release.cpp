#include "engine/supervisor/first_release.h"

#include <csignal>

#include "engine/protocol/protocol.h"
#include "engine/protocol/socket.h"

namespace pgk::engine {
namespace {

std::string file(const char* suffix) { return std::string("pgsql_tmp_pg_kernels") + suffix; }

}  // namespace

void FirstRelease::retire() try {
  const Socket socket = Socket::connect(file(".sock").c_str());
  if (!socket) return;
  supervisor_ = socket.peer().pid;
  // An engine retires when another build greets it and its own file has been replaced. If ours
  // answers, the old supervisor has started it, at a socket where it can serve nobody.
  socket.send(build_id());
  if (socket.wait_readable(std::chrono::seconds(1)) && socket.receive().starts_with(kWelcome) &&
      supervisor_ > 0) {
    kill(supervisor_, SIGTERM);
  }
} catch (const Disconnected&) {
  // It was on its way out already.
}

void FirstRelease::sweep() {
  if (swept_ || (supervisor_ > 0 && kill(supervisor_, 0) == 0)) return;
  for (const char* suffix : {".sock", ".start", ".lock", ".exit"}) unlink(file(suffix).c_str());
  swept_ = true;
}

}  // namespace pgk::engine
