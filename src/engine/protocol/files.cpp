#include "engine/protocol/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>

namespace pgk::engine {
namespace {

constexpr const char* kLockFailure = "could not lock pg_stat_tmp/pg_kernels.lock";
constexpr off_t kFirstUnit = 1024;

struct flock bytes_from(off_t start, off_t count) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = count};
}

struct flock byte_of(Lock lock) {
  return bytes_from(static_cast<off_t>(lock), 1);
}

bool try_to_lock(int file, const struct flock& bytes) {
  const int result = fcntl(file, F_OFD_SETLK, &bytes);
  if (result < 0 && (errno == EAGAIN || errno == EACCES)) return false;
  checked(result, kLockFailure);
  return true;
}

// Any one that is held on some of these bytes, through another descriptor.
std::optional<struct flock> lock_on(const Descriptor& file, struct flock bytes) {
  checked(fcntl(file.number(), F_OFD_GETLK, &bytes), kLockFailure);
  return bytes.l_type == F_UNLCK ? std::nullopt : std::optional(bytes);
}

}  // namespace

// For writing, since NFS grants no exclusive lock on a file that is only read.
Descriptor open_lock_file() {
  return Descriptor(checked(open(kLockFile, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR),
                            "could not open pg_stat_tmp/pg_kernels.lock"));
}

Descriptor try_lock(Lock lock) {
  Descriptor file = open_lock_file();
  return try_to_lock(file.number(), byte_of(lock)) ? std::move(file) : Descriptor();
}

bool is_locked(Lock lock) { return lock_on(open_lock_file(), byte_of(lock)).has_value(); }

size_t lock_units(int file, size_t wanted, size_t pool) {
  const Descriptor observer = open_lock_file();  // which sees the caller's own locks too
  const off_t end = kFirstUnit + static_cast<off_t>(pool);
  size_t locked = 0;
  for (off_t start = kFirstUnit, stop = end; start < end && locked < wanted;) {
    const struct flock units =
        bytes_from(start, std::min(stop - start, static_cast<off_t>(wanted - locked)));
    const std::optional<struct flock> held = lock_on(observer, units);
    if (held && held->l_start > start) {
      stop = held->l_start;
      continue;
    }
    if (held && held->l_len == 0) break;  // up to the file's end
    if (!held && try_to_lock(file, units)) locked += units.l_len;
    start = held ? held->l_start + held->l_len : start + units.l_len;
    stop = end;
  }
  return locked;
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
