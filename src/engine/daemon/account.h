// A call's share of the cores and of memory. What the call prepares may hold it for longer.
#pragma once

#include "engine/daemon/budget.h"
#include "runtime/cores.h"

namespace pgk::engine {

struct Account {
  Account(Cores& cores, std::function<void()> throw_if_stopped)
      : context(cores, std::move(throw_if_stopped)) {}

  void open(Budget::Lease granted) {
    lease = std::move(granted);
    context.memory.admit(lease.bytes(), [this](Need need) { return lease.resize(need); });
  }

  // At the call's end. Only the memory that is still in use stays, and the context does no more.
  void close() {
    lease.resize({context.memory.used(), context.memory.used()});
    context.pause();
  }

  SharedContext context;
  Budget::Lease lease;
};

}  // namespace pgk::engine
