#include "postgres/index/room.h"

#include <sys/statvfs.h>

#include "postgres/support/attempt.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::fuzzy {
namespace {

// Not through the buffers, where a failure would leave a pin and an unfinished write.
BlockNumber add_zeros(Relation relation, ForkNumber fork) {
  alignas(4096) static std::array<char, BLCKSZ> zeros{};  // as direct I/O needs it
  const BlockNumber block = smgrnblocks(RelationGetSmgr(relation), fork);
  smgrextend(RelationGetSmgr(relation), fork, block, zeros.data(), false);
  return block;
}

ErrorData* attempt_to_grow(Relation relation, Callback<> grow) {
  LockRelationForExtension(relation, ExclusiveLock);
  ErrorData* const error = attempt(grow);
  UnlockRelationForExtension(relation, ExclusiveLock);
  return error;
}

}  // namespace

ErrorData* extend(Relation relation, ForkNumber fork, BlockNumber& block) {
  return attempt_to_grow(relation, [&] { block = add_zeros(relation, fork); });
}

// The map is a tree of three levels, stored depth first.
bool extend_map_to(Relation relation, BlockNumber block) {
  const BlockNumber leaves = block / SlotsPerFSMPage + 1;
  const BlockNumber needed = 1 + ceil_div(leaves, SlotsPerFSMPage) + leaves;
  const auto grow = [&] {
    if (!smgrexists(RelationGetSmgr(relation), FSM_FORKNUM))
      smgrcreate(RelationGetSmgr(relation), FSM_FORKNUM, false);
    while (smgrnblocks(RelationGetSmgr(relation), FSM_FORKNUM) < needed)
      add_zeros(relation, FSM_FORKNUM);
  };
  return attempt_to_grow(relation, grow) == nullptr;
}

double available_bytes(Relation relation) {
  struct statvfs disk {};
  if (statvfs(GetDatabasePath(MyDatabaseId, file_of(relation)[0]), &disk) != 0 ||
      disk.f_blocks == 0) {
    return get_float8_infinity();
  }
  return static_cast<double>(disk.f_bavail) * static_cast<double>(disk.f_frsize);
}

}  // namespace pgk::postgres::fuzzy
