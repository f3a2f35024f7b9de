// The index's pages in PostgreSQL's buffers and WAL. All of it is for use inside with_storage().
#pragma once

#include <vector>

#include "index/meta.h"
#include "postgres/index/server.h"
#include "postgres/support/border.h"

namespace pgk::postgres::fuzzy {

// From PostgreSQL: by the operator class.
index::Kind kind_of(Relation relation);

// After an error, PostgreSQL releases the pins and locks. So no destructor does.
class Storage final : public index::Pages {
 public:
  // The snapshot is a scan's.
  Storage(Relation relation, index::Kind kind, Snapshot snapshot = nullptr)
      : relation_(relation), kind_(kind), snapshot_(snapshot) {}

  Relation relation() const { return relation_; }
  index::Kind kind() const { return kind_; }
  // From now on, goes at VACUUM's pace and in its ring of buffers.
  void throttle(BufferAccessStrategy strategy);
  // Gives up the page that was read last, and tells the free space map what it should know.
  void rest();

  size_t read_up_to(index::Owner owner, index::Block block, size_t offset,
                    std::span<uint8_t> out) override;
  void write(index::Owner owner, index::Block block, size_t offset, Bytes bytes) override;
  index::Block add(index::Owner owner, Bytes bytes) override;

  void create_meta(ForkNumber fork);
  index::Meta meta() { return index::read_meta(*this, kind_); }
  // Nobody else can read or change it meanwhile, and a cancel waits.
  void change_meta(Callback<index::Meta&> change);

  // For pages that the meta page no longer leads to.
  enum class Reuse { kAtOnce, kAfterSnapshots };
  void retire(index::Owner owner, std::span<const index::Block> blocks, Reuse reuse);
  // Retires the pages that a crash or a cancel left behind, and counts those that are free. No
  // merge may have been under way when `meta` was read.
  void sweep(const index::Meta& meta, IndexBulkDeleteResult& result);

 private:
  // These are on PostgreSQL's side.
  void pause() const;
  bool exists(index::Block block) const;
  Buffer pin(index::Block block);
  Buffer lock(index::Owner owner, index::Block block, BufferLockMode mode);
  bool is_reusable(Page page) const;
  Buffer lock_free_page();
  void mark_retired(Buffer buffer, Reuse reuse);

  Relation relation_;
  index::Kind kind_;
  Snapshot snapshot_;
  bool is_throttled_ = false;
  BufferAccessStrategy strategy_ = nullptr;

  bool holds_meta_ = false;
  Buffer pinned_ = InvalidBuffer;
  index::Block pinned_block_ = 0;
  std::vector<index::Block> to_offer_;  // to the free space map
};

Error unreadable(Relation relation, const index::Damage& damage);

// From PostgreSQL: runs C++ code, and reports damage with the index's name.
template <class Work>
auto call_index(Relation relation, const Work& work) {
  return call_cpp([&] {
    try {
      return work();
    } catch (const index::Damage& damage) {
      throw unreadable(relation, damage);
    }
  });
}

// From PostgreSQL.
void with_storage(Relation relation, Callback<Storage&> work);

}  // namespace pgk::postgres::fuzzy
