#include "postgres/index/storage.h"

#include "postgres/index/room.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::fuzzy {
namespace {

using index::Owner;

constexpr uint64_t kMagic = 0x317A'7A75'666B'6770;  // "pgkfuzz1"

// Begins every page. Its bytes follow, up to pd_lower.
struct Frame {
  std::array<uint8_t, SizeOfPageHeaderData> server_header;
  uint64_t magic;
  Owner owner;
  uint64_t is_retired;  // if not 0
  std::array<uint64_t, 2> unused;
};
static_assert(sizeof(Frame) + index::kPageBytes == 8192);

Frame& frame_of(Page page) { return *reinterpret_cast<Frame*>(page); }
PageHeader header_of(Page page) { return reinterpret_cast<PageHeader>(page); }

bool is_ours(Page page) {
  const PageHeaderData& header = *header_of(page);
  return frame_of(page).magic == kMagic && header.pd_upper == BLCKSZ &&
         header.pd_lower >= sizeof(Frame) && header.pd_lower <= sizeof(Frame) + index::kPageBytes;
}

bool is_reusable(Page page) {
  return PageIsNew(page) || (is_ours(page) && frame_of(page).is_retired != 0);
}

Bytes bytes_in(Page page) {
  return {reinterpret_cast<const uint8_t*>(page) + sizeof(Frame),
          header_of(page)->pd_lower - sizeof(Frame)};
}

void put(Page page, size_t offset, Bytes bytes) {
  std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(page) + sizeof(Frame) + offset);
  LocationIndex& end = header_of(page)->pd_lower;
  end = std::max<size_t>(end, sizeof(Frame) + offset + bytes.size());
}

void initialize(Page page, Owner owner, Bytes bytes) {
  PageInit(page, BLCKSZ, 0);
  frame_of(page).magic = kMagic;
  frame_of(page).owner = owner;
  put(page, 0, bytes);
}

// The buffer is locked. change(page) must not fail.
template <class Change>
void change_page(Relation relation, Buffer buffer, int flags, const Change& change) {
  GenericXLogState* const record = GenericXLogStart(relation);
  change(GenericXLogRegisterBuffer(record, buffer, flags));
  GenericXLogFinish(record);
}

[[noreturn]] void refuse_block(BlockNumber block, const char* fault) {
  throw index::Damage("Block " + std::to_string(block) + " " + fault + ".");
}

}  // namespace

Error unreadable(Relation relation, const index::Damage& damage) {
  const std::string name = std::string("index \"") + RelationGetRelationName(relation) + "\"";
  return {sqlstate::kIndexCorrupted, name + " is not usable", damage.what(), "REINDEX it."};
}

void with_storage(Relation relation, Callback<Storage&> work) {
  const index::Kind kind = kind_of(relation);
  call_index(relation, [&] {
    Storage storage(relation, kind);
    work(storage);
    storage.rest();
  });
}

void Storage::throttle(BufferAccessStrategy strategy) {
  is_throttled_ = true;
  strategy_ = strategy;
}

void Storage::hurry(Callback<> work) {
  const bool was_throttled = std::exchange(is_throttled_, false);
  try {
    work();
  } catch (const NoRoom&) {
    is_throttled_ = was_throttled;
    throw;
  }
  is_throttled_ = was_throttled;
}

void Storage::rest() {
  if (pinned_ == InvalidBuffer && to_offer_.empty()) return;
  call_postgres([&] {
    if (pinned_ != InvalidBuffer) ReleaseBuffer(std::exchange(pinned_, InvalidBuffer));
    if (to_offer_.empty()) return;
    const auto [least, greatest] = std::ranges::minmax(to_offer_);
    // Or else the next VACUUM offers them.
    if (extend_map_to(relation_, greatest)) {
      for (const BlockNumber block : to_offer_) {
        CHECK_FOR_INTERRUPTS();
        RecordFreeIndexPage(relation_, block);
      }
      FreeSpaceMapVacuumRange(relation_, least, greatest + 1);
    }
    to_offer_.clear();
  });
}

void Storage::pause() const {
  CHECK_FOR_INTERRUPTS();
  if (is_throttled_ && !holds_meta_) pause_vacuum();
}

// Asking for the size is a system call. The relation's target block remembers the last answer, and
// PostgreSQL forgets that if the file is truncated.
bool Storage::exists(BlockNumber block) const {
  const BlockNumber known = RelationGetTargetBlock(relation_);
  if (known != InvalidBlockNumber && block <= known) return true;
  const BlockNumber count = RelationGetNumberOfBlocks(relation_);
  RelationSetTargetBlock(relation_, count - 1);
  return block < count;
}

Buffer Storage::pin(BlockNumber block) {
  if (pinned_ != InvalidBuffer && pinned_block_ == block) {
    CHECK_FOR_INTERRUPTS();
    return pinned_;
  }
  if (pinned_ != InvalidBuffer) ReleaseBuffer(std::exchange(pinned_, InvalidBuffer));
  pause();
  if (!exists(block)) refuse_block(block, "is past the end");
  pinned_block_ = block;
  return pinned_ = ReadBufferExtended(relation_, MAIN_FORKNUM, block, RBM_NORMAL, strategy_);
}

Buffer Storage::lock(Owner owner, BlockNumber block, BufferLockMode mode) {
  // Before locking it, since this process may hold that lock already.
  if (block == index::kMetaBlock && owner != index::kMetaOwner)
    refuse_block(block, "belongs to another part of the index");
  const Buffer buffer = pin(block);
  LockBuffer(buffer, mode);
  Page page = BufferGetPage(buffer);
  const bool is_sound = is_ours(page);
  if (is_sound && frame_of(page).owner == owner) return buffer;
  LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
  if (is_sound && owner != index::kMetaOwner && !holds_meta_ &&
      !index::is_in_use(*this, kind_, owner))
    throw index::PageReused();
  refuse_block(block, is_sound ? "belongs to another part of the index" : "has a damaged header");
}

size_t Storage::read_up_to(Owner owner, BlockNumber block, size_t offset, std::span<uint8_t> out) {
  size_t size = 0;
  call_postgres([&] {
    const Buffer buffer = lock(owner, block, BUFFER_LOCK_SHARE);
    refuse_old_snapshot(snapshot_, relation_, BufferGetPage(buffer));
    const Bytes bytes = bytes_in(BufferGetPage(buffer));
    if (offset < bytes.size()) size = std::min(out.size(), bytes.size() - offset);
    std::copy_n(bytes.data() + offset, size, out.data());
    LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
  });
  return size;
}

void Storage::write(Owner owner, BlockNumber block, size_t offset, Bytes bytes) {
  call_postgres([&] {
    const Buffer buffer = lock(owner, block, BUFFER_LOCK_EXCLUSIVE);
    if (offset > bytes_in(BufferGetPage(buffer)).size()) refuse_block(block, "is too short");
    change_page(relation_, buffer, 0, [&](Page page) { put(page, offset, bytes); });
    LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
  });
}

BlockNumber Storage::add_block(ForkNumber fork) {
  BlockNumber block = InvalidBlockNumber;
  if (const ErrorData* const error = extend(relation_, fork, block)) {
    throw NoRoom(unpack_sql_state(error->sqlerrcode), error->message, {},
                 error->hint == nullptr ? "" : error->hint);
  }
  return block;
}

// The free space map is only a hint, and others may take any page until it is locked.
Buffer Storage::lock_free_page() {
  // After a crash the map may be wrong about a great many.
  constexpr int kTries = 1024;
  for (int tries = 0;; ++tries) {
    const BlockNumber block = tries < kTries ? GetFreeIndexPage(relation_) : InvalidBlockNumber;
    if (block == index::kMetaBlock || (block != InvalidBlockNumber && !exists(block))) continue;
    const bool is_offered = block != InvalidBlockNumber;
    const Buffer buffer =
        ReadBufferExtended(relation_, MAIN_FORKNUM, is_offered ? block : add_block(MAIN_FORKNUM),
                           RBM_NORMAL, strategy_);
    LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
    if (is_reusable(BufferGetPage(buffer))) {
      if (is_offered && free_pages_ > 0) --free_pages_;
      return buffer;
    }
    UnlockReleaseBuffer(buffer);
  }
}

BlockNumber Storage::add(Owner owner, Bytes bytes) {
  BlockNumber block = 0;
  call_postgres([&] {
    pause();
    const Buffer buffer = lock_free_page();
    block = BufferGetBlockNumber(buffer);
    change_page(relation_, buffer, GENERIC_XLOG_FULL_IMAGE,
                [&](Page page) { initialize(page, owner, bytes); });
    UnlockReleaseBuffer(buffer);
  });
  return block;
}

// Generic WAL would skip an unlogged table's initial fork, which must be logged.
void Storage::create_meta(ForkNumber fork) {
  index::Meta meta = index::empty_meta(kind_, has_tenants());
  call_postgres([&] {
    if (size_t{BLCKSZ} < sizeof(Frame) + index::kPageBytes) {
      ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
              errmsg("a fuzzy index needs a server with blocks of at least 8 kB"));
    }
    const Buffer buffer = ReadBufferExtended(relation_, fork, add_block(fork), RBM_NORMAL, nullptr);
    if (BufferGetBlockNumber(buffer) != index::kMetaBlock)
      elog(ERROR, "index \"%s\" is not empty", RelationGetRelationName(relation_));
    LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
    START_CRIT_SECTION();
    initialize(BufferGetPage(buffer), index::kMetaOwner, index::encode_meta(meta));
    MarkBufferDirty(buffer);
    if (fork == INIT_FORKNUM || RelationNeedsWAL(relation_)) log_newpage_buffer(buffer, true);
    END_CRIT_SECTION();
    UnlockReleaseBuffer(buffer);
  });
}

void Storage::change_meta(Callback<index::Meta&> change) {
  Buffer buffer = InvalidBuffer;
  call_postgres([&] {
    buffer = lock(index::kMetaOwner, index::kMetaBlock, BUFFER_LOCK_EXCLUSIVE);
    pinned_ = InvalidBuffer;  // the change may read other pages
  });
  index::Meta meta;
  index::decode_meta(bytes_in(BufferGetPage(buffer)), kind_, has_tenants(), meta);
  holds_meta_ = true;
  change(meta);
  holds_meta_ = false;
  call_postgres([&] {
    change_page(relation_, buffer, 0, [&](Page page) {
      header_of(page)->pd_lower = sizeof(Frame);
      put(page, 0, index::encode_meta(meta));
    });
    UnlockReleaseBuffer(buffer);
  });
}

void Storage::mark_retired(Buffer buffer) {
  change_page(relation_, buffer, 0, [](Page page) { frame_of(page).is_retired = 1; });
  ++retired_pages_;
}

void Storage::retire(Owner owner, std::span<const BlockNumber> blocks) {
  for (const BlockNumber block : blocks) {
    call_postgres([&] {
      const Buffer buffer = lock(owner, block, BUFFER_LOCK_EXCLUSIVE);
      mark_retired(buffer);
      LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
    });
    to_offer_.push_back(block);
    ++free_pages_;
  }
}

void Storage::sweep(const index::Meta& meta, const index::Segments& segments) {
  std::vector<Owner> in_use{meta.open.owner, meta.sealed.owner, meta.shelf.owner};
  for (const index::Segment& segment : segments) in_use.push_back(segment.owner);
  std::ranges::sort(in_use);
  free_pages_ = 0;
  call_postgres([&] {
    const BlockNumber size = RelationGetNumberOfBlocks(relation_);
    for (BlockNumber block = index::kMetaBlock + 1; block < size; ++block) {
      const Buffer buffer = pin(block);
      LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
      Page page = BufferGetPage(buffer);
      if (!PageIsNew(page) && !is_ours(page)) refuse_block(block, "has a damaged header");
      const Owner owner = frame_of(page).owner;
      if (!is_reusable(page) && owner < meta.next_owner &&
          !std::ranges::binary_search(in_use, owner)) {
        mark_retired(buffer);
      }
      const bool is_unused = is_reusable(page);
      LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
      if (!is_unused) continue;
      to_offer_.push_back(block);
      ++free_pages_;
    }
  });
  rest();
}

bool Storage::is_free(BlockNumber block) {
  bool is_unused = false;
  call_postgres([&] {
    const Buffer buffer = pin(block);
    LockBuffer(buffer, BUFFER_LOCK_SHARE);
    is_unused = block != index::kMetaBlock && is_reusable(BufferGetPage(buffer));
    LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
  });
  return is_unused;
}

}  // namespace pgk::postgres::fuzzy
