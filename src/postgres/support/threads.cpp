#include "postgres/support/threads.h"

#include <atomic>
#include <csignal>
#include <thread>
#include <vector>

namespace pgk::postgres {
namespace {

// Runs tasks from `first` until all are done or an interrupt comes. Returns the first not run.
size_t run_until_interrupt(size_t threads, size_t first, size_t count, Callback<size_t> task) {
  std::atomic<size_t> next = first;
  std::atomic<bool> interrupted = false;
  const auto run_one = [&] {
    const size_t index = next++;
    if (index < count) task(index);
    return index < count;
  };

  std::vector<std::jthread> helpers;
  if (threads > 1) {
    // They inherit this mask: PostgreSQL's handlers must run on its own thread.
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    try {
      while (helpers.size() + 1 < threads) {
        helpers.emplace_back([&] {
          while (!interrupted && run_one()) {
          }
        });
      }
    } catch (const std::exception&) {
      // Those that started will do.
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }
  while (run_one() && !INTERRUPTS_PENDING_CONDITION()) {
  }
  interrupted = true;
  helpers.clear();
  return next;
}

}  // namespace

void run_on_threads(size_t threads, size_t count, Callback<size_t> task) {
  for (size_t next = 0; next < count;) {
    next = run_until_interrupt(std::min(threads, count - next), next, count, task);
    CHECK_FOR_INTERRUPTS();
  }
}

void copy_on_threads(size_t threads, std::span<const std::byte> from, void* to) {
  // Pieces begin where the target's huge pages do, so that no two threads fault in the same one.
  const size_t skew = from.size() < kCopyPiece ? 0 : reinterpret_cast<uintptr_t>(to) % kCopyPiece;
  run_on_threads(threads, ceil_div(skew + from.size(), kCopyPiece), [&](size_t piece) {
    const size_t begin = std::max(piece * kCopyPiece, skew) - skew;
    const size_t end = std::min((piece + 1) * kCopyPiece - skew, from.size());
    memcpy(static_cast<std::byte*>(to) + begin, from.data() + begin, end - begin);
  });
}

}  // namespace pgk::postgres
