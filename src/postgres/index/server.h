// What only the index needs of PostgreSQL's headers. versions.h has the functions that differ.
#pragma once

#include "postgres/support/server.h"

#pragma GCC visibility push(default)
extern "C" {
#include <access/amapi.h>
#include <access/generic_xlog.h>
#include <access/relation.h>
#include <access/relscan.h>
#include <access/xloginsert.h>
#include <catalog/index.h>
#include <catalog/pg_amop.h>
#include <catalog/pg_opclass.h>
#include <catalog/storage.h>
#include <commands/progress.h>
#include <commands/vacuum.h>
#include <common/hashfn.h>
#include <common/relpath.h>
#include <parser/parse_coerce.h>
#include <pgstat.h>
#include <postmaster/autovacuum.h>
#include <storage/bufmgr.h>
#include <storage/freespace.h>
#include <storage/fsm_internals.h>
#include <storage/indexfsm.h>
#include <storage/lmgr.h>
#include <storage/predicate.h>
#include <storage/smgr.h>
#include <utils/inval.h>
#include <utils/snapmgr.h>
#include <utils/spccache.h>
}
#pragma GCC visibility pop

namespace pgk::postgres::fuzzy {

using Buffer = ::Buffer;

}  // namespace pgk::postgres::fuzzy
