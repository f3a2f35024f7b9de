#include "engine/protocol/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>

namespace pgk::engine {
namespace {

// For writing, since NFS grants no exclusive lock on a file that is only read.
Descriptor open_lock_file() {
  return Descriptor(checked(open(kLockFile, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR),
                            "could not open pg_stat_tmp/pg_kernels.lock"));
}

struct flock byte_of(Lock lock) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(lock), .l_len = 1};
}

constexpr const char* kLockFailure = "could not lock pg_stat_tmp/pg_kernels.lock";

}  // namespace

Descriptor try_lock(Lock lock) {
  Descriptor file = open_lock_file();
  const struct flock byte = byte_of(lock);
  const int result = fcntl(file.number(), F_OFD_SETLK, &byte);
  if (result < 0 && (errno == EAGAIN || errno == EACCES)) return {};
  checked(result, kLockFailure);
  return file;
}

bool is_locked(Lock lock) {
  struct flock byte = byte_of(lock);
  checked(fcntl(open_lock_file().number(), F_OFD_GETLK, &byte), kLockFailure);
  return byte.l_type != F_UNLCK;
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
