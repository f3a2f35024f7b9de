// The files through which backends find the engine and learn of its end. Builds that differ share
// them.
//
// They are in pg_stat_tmp, where extensions keep their temporary files: backup tools and pg_rewind
// skip what it holds, and PostgreSQL neither empties nor lists it.
#pragma once

#include <optional>
#include <string>

#include "engine/protocol/descriptor.h"

namespace pgk::engine {

constexpr const char* kSocketFile = "pg_stat_tmp/pg_kernels.sock";
constexpr const char* kLockFile = "pg_stat_tmp/pg_kernels.lock";
constexpr const char* kObituaryFile = "pg_stat_tmp/pg_kernels.exit";

// Each is one byte of the lock file.
enum class Lock {
  kStarting,   // held by the one backend that registers a supervisor, while the others wait
  kListening,  // held by the supervisor that owns the socket
  kRunning,    // held by that supervisor while its engine lives
};

// Holds the lock until it is closed; empty if another process has it.
Descriptor try_lock(Lock lock);
bool is_locked(Lock lock);

Descriptor open_lock_file();
// The file's later bytes are the units of a pool. Locks up to `wanted` that are free, until `file`
// is closed, and returns how many.
size_t lock_units(int file, size_t wanted, size_t pool);

// What a supervisor last had to say about the end of an engine, or about failing to start one.
struct Obituary {
  int engine_pid;  // 0 if it never started
  std::string cause;
};

void write_obituary(const Obituary& obituary);
std::optional<Obituary> read_obituary();

}  // namespace pgk::engine
