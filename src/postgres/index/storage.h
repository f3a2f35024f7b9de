// The index's pages in PostgreSQL's buffers and WAL. All of it is for use inside with_storage().
#pragma once

#include <vector>

#include "index/shelf.h"
#include "postgres/index/columns.h"
#include "postgres/support/border.h"

namespace pgk::postgres::fuzzy {

using Buffer = ::Buffer;

// The file could not grow. Unlike other errors it leaves no pin or lock, so one may go on.
class NoRoom : public Error {
 public:
  using Error::Error;
};

// After an error, PostgreSQL releases the pins and locks. So no destructor does.
class Storage final : public index::Pages {
 public:
  // The snapshot is a scan's.
  Storage(Relation relation, index::Kind kind, Snapshot snapshot = nullptr)
      : Pages(text_column(relation) > 0), relation_(relation), kind_(kind), snapshot_(snapshot) {}

  Relation relation() const { return relation_; }
  index::Kind kind() const { return kind_; }
  // From now on, goes at VACUUM's pace and in its ring of buffers.
  void throttle(BufferAccessStrategy strategy);
  // At full speed, for work that others may be waiting for.
  void hurry(Callback<> work);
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

  // For pages that the meta page no longer leads to. Anyone may take them after the next rest().
  void retire(index::Owner owner, std::span<const index::Block> blocks);
  // Retires the pages that a crash or a cancel left behind, and offers all that are free. No merge
  // may have been under way when `meta` and its `segments` were read.
  void sweep(const index::Meta& meta, const index::Segments& segments);
  bool is_free(index::Block block);

  // By this object.
  BlockNumber retired_pages() const { return retired_pages_; }
  // Those that its sweep found, and what it has retired and taken since.
  BlockNumber free_pages() const { return free_pages_; }

 private:
  // These are on PostgreSQL's side.
  void pause() const;
  bool exists(index::Block block) const;
  Buffer pin(index::Block block);
  Buffer lock(index::Owner owner, index::Block block, BufferLockMode mode);
  BlockNumber add_block(ForkNumber fork);
  Buffer lock_free_page();
  void mark_retired(Buffer buffer);

  Relation relation_;
  index::Kind kind_;
  Snapshot snapshot_;
  bool is_throttled_ = false;
  BufferAccessStrategy strategy_ = nullptr;

  bool holds_meta_ = false;
  Buffer pinned_ = InvalidBuffer;
  index::Block pinned_block_ = 0;
  std::vector<index::Block> to_offer_;  // to the free space map
  BlockNumber retired_pages_ = 0;
  BlockNumber free_pages_ = 0;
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
