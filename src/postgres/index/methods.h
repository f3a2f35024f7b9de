// The access method's functions, as PostgreSQL calls them.
#pragma once

#include <type_traits>

#include "postgres/support/server.h"

namespace pgk::postgres::fuzzy {

std::remove_pointer_t<ambuild_function> build;
std::remove_pointer_t<ambuildempty_function> build_empty;
std::remove_pointer_t<ambuildphasename_function> name_of_phase;

std::remove_pointer_t<aminsert_function> insert;

std::remove_pointer_t<ambulkdelete_function> clear_dead_rows;
std::remove_pointer_t<amvacuumcleanup_function> clean_up;

std::remove_pointer_t<ambeginscan_function> begin_scan;
std::remove_pointer_t<amrescan_function> restart_scan;
std::remove_pointer_t<amgettuple_function> next_row;
std::remove_pointer_t<amgetbitmap_function> all_rows;
std::remove_pointer_t<amendscan_function> end_scan;

std::remove_pointer_t<amcostestimate_function> estimate_costs;

}  // namespace pgk::postgres::fuzzy
