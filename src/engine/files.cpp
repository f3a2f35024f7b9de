#include "engine/files.h"

#include <fcntl.h>
#include <sys/file.h>

#include <fstream>

namespace pgk::engine {

Descriptor try_lock(const char* file) {
  Descriptor lock(checked(open(file, O_RDONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR),
                          "could not open a lock file in the data directory"));
  return flock(lock.number(), LOCK_EX | LOCK_NB) == 0 ? std::move(lock) : Descriptor();
}

void write_obituary(const Obituary& obituary) {
  std::ofstream(kObituaryFile) << obituary.engine_pid << ' ' << obituary.cause << '\n';
}

std::optional<Obituary> read_obituary() {
  std::ifstream file(kObituaryFile);
  Obituary obituary{};
  if (std::getline(file >> obituary.engine_pid >> std::ws, obituary.cause)) return obituary;
  return std::nullopt;
}

}  // namespace pgk::engine
