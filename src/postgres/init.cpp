// What happens when a process loads the library.
#include "postgres/index/paths.h"
#include "postgres/join/planner/hooks.h"
#include "postgres/support/server.h"
#include "postgres/support/settings.h"

#pragma GCC visibility push(default)
extern "C" {
PG_MODULE_MAGIC;
}
#pragma GCC visibility pop

PGK_EXPORT void _PG_init() {  // NOLINT(bugprone-reserved-identifier)
  pgk::postgres::define_settings();
  pgk::postgres::fuzzy::install_hook();
  pgk::postgres::join::install_hooks();
}
