// The files in the data directory, through which backends find the engine and learn of its end.
// Base backups leave out names that begin like these. Builds that differ share them.
#pragma once

#include <optional>
#include <string>

#include "engine/descriptor.h"

namespace pgk::engine {

constexpr const char* kSocketFile = "pgsql_tmp_pg_kernels.sock";
// Held by the one backend that registers a supervisor, while the others wait for its socket.
constexpr const char* kStartLock = "pgsql_tmp_pg_kernels.start";
// Held by the supervisor that owns the socket.
constexpr const char* kSupervisorLock = "pgsql_tmp_pg_kernels.lock";
constexpr const char* kObituaryFile = "pgsql_tmp_pg_kernels.exit";

// An exclusive lock, or none if another process has it.
Descriptor try_lock(const char* file);

// What a supervisor last had to say about the end of an engine, or about failing to start one.
struct Obituary {
  int engine_pid;  // 0 if it never started
  std::string cause;
};

void write_obituary(const Obituary& obituary);
std::optional<Obituary> read_obituary();

}  // namespace pgk::engine
