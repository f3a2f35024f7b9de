// The background worker that keeps the engine running. C++ side.
#pragma once

#include <optional>
#include <string>

#include "engine/descriptor.h"

struct BackgroundWorkerHandle;

namespace pgk::postgres {

// Null if there is no free slot.
BackgroundWorkerHandle* register_supervisor();

// An exclusive lock on a file in the data directory, or none if another process has it.
engine::Descriptor try_lock(const char* file);

// What a supervisor last had to say about the end of an engine, or about failing to start one.
struct Obituary {
  int engine_pid;  // 0 if it never started
  std::string cause;
};
std::optional<Obituary> read_obituary();

}  // namespace pgk::postgres
