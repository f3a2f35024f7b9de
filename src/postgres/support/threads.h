// Threads in a backend, for one purpose: filling fresh pages is several times faster on many.
#pragma once

#include "postgres/support/border.h"

namespace pgk::postgres {

// Runs task(0) to task(count - 1), which must neither throw nor touch anything of PostgreSQL.
// Interrupts are served while no thread is running.
void run_on_threads(size_t threads, size_t count, Callback<size_t> task);

// One huge page.
constexpr size_t kCopyPiece = 2 * kMiB;

void copy_on_threads(size_t threads, std::span<const std::byte> from, void* to);

}  // namespace pgk::postgres
