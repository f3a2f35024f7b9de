// PostgreSQL's headers, for its versions 14 to 19. versions.h has the functions that differ.
#pragma once

// What PostgreSQL looks up in the library must be visible, and before 16 it does not say so.
#pragma GCC visibility push(default)
extern "C" {
// clang-format off
#include <postgres.h>
// clang-format on

#include <access/amapi.h>
#include <access/detoast.h>
#include <access/genam.h>
#include <access/generic_xlog.h>
#include <access/htup_details.h>
#include <access/parallel.h>
#include <access/relation.h>
#include <access/relscan.h>
#include <access/stratnum.h>
#include <access/table.h>
#include <access/tableam.h>
#include <access/toast_internals.h>
#include <access/transam.h>
#include <access/xact.h>
#include <access/xloginsert.h>
#include <catalog/dependency.h>
#include <catalog/index.h>
#include <catalog/namespace.h>
#include <catalog/pg_aggregate.h>
#include <catalog/pg_amop.h>
#include <catalog/pg_authid.h>
#include <catalog/pg_collation.h>
#include <catalog/pg_conversion.h>
#include <catalog/pg_depend.h>
#include <catalog/pg_language.h>
#include <catalog/pg_namespace.h>
#include <catalog/pg_opclass.h>
#include <catalog/pg_operator.h>
#include <catalog/pg_opfamily.h>
#include <catalog/pg_proc.h>
#include <catalog/pg_statistic.h>
#include <catalog/pg_type.h>
#include <catalog/storage.h>
#include <commands/explain.h>
#include <commands/progress.h>
#include <commands/vacuum.h>
#include <common/hashfn.h>
#include <common/relpath.h>
#include <executor/executor.h>
#include <executor/nodeSubplan.h>
#include <fmgr.h>
#include <funcapi.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <nodes/extensible.h>
#include <nodes/makefuncs.h>
#include <nodes/nodeFuncs.h>
#include <nodes/supportnodes.h>
#include <optimizer/clauses.h>
#include <optimizer/cost.h>
#include <optimizer/geqo.h>
#include <optimizer/optimizer.h>
#include <optimizer/pathnode.h>
#include <optimizer/paths.h>
#include <optimizer/placeholder.h>
#include <optimizer/planner.h>
#include <optimizer/restrictinfo.h>
#include <optimizer/subselect.h>
#include <optimizer/tlist.h>
#include <parser/parse_coerce.h>
#include <parser/parsetree.h>
#include <pgstat.h>
#include <postmaster/autovacuum.h>
#include <postmaster/bgworker.h>
#include <postmaster/interrupt.h>
#include <rewrite/rewriteManip.h>
#include <storage/barrier.h>
#include <storage/buffile.h>
#include <storage/bufmgr.h>
#include <storage/fd.h>
#include <storage/freespace.h>
#include <storage/fsm_internals.h>
#include <storage/indexfsm.h>
#include <storage/ipc.h>
#include <storage/latch.h>
#include <storage/lmgr.h>
#include <storage/predicate.h>
#include <storage/sharedfileset.h>
#include <storage/smgr.h>
#include <storage/spin.h>
#include <tsearch/ts_locale.h>
#include <utils/acl.h>
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/bytea.h>
#include <utils/datum.h>
#include <utils/float.h>
#include <utils/fmgroids.h>
#include <utils/formatting.h>
#include <utils/guc.h>
#include <utils/guc_tables.h>
#include <utils/inval.h>
#include <utils/jsonb.h>
#include <utils/lsyscache.h>
#include <utils/memutils.h>
#include <utils/numeric.h>
#include <utils/rel.h>
#include <utils/resowner.h>
#include <utils/rls.h>
#include <utils/ruleutils.h>
#include <utils/selfuncs.h>
#include <utils/snapmgr.h>
#include <utils/sortsupport.h>
#include <utils/spccache.h>
#include <utils/syscache.h>
#include <utils/timestamp.h>
#include <utils/tuplesort.h>
#include <utils/tuplestore.h>
#include <utils/typcache.h>
#include <utils/wait_event.h>
#include <windowapi.h>
#if PG_VERSION_NUM >= 160000
#include <varatt.h>
#endif
#if PG_VERSION_NUM >= 180000
#include <commands/explain_format.h>
#include <commands/explain_state.h>
#endif
}
#pragma GCC visibility pop

// PostgreSQL redirects these names, which would break any C++ header that is included later.
#undef snprintf
#undef vsnprintf
#undef sprintf
#undef vsprintf
#undef printf
#undef vprintf
#undef fprintf
#undef vfprintf
#undef strerror
#undef strerror_r
#undef qsort
#undef gettext
#undef dgettext
#undef ngettext
#undef dngettext

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved EmitWarningsOnPlaceholders
#endif

#if PG_VERSION_NUM < 190000
using BufferLockMode = int;
#endif

#define PGK_EXPORT extern "C" __attribute__((visibility("default")))
