// Names a call's arguments without reading those that are stored out of line.
//
// Such a value never changes: an update makes another, with another id. So a name needs no
// invalidating, and only has to differ wherever an id can be used again:
// - in a copy of the database, or a table that TRUNCATE or a rewrite has given a new file: the name
//   has the database, the TOAST relation and its file;
// - after the value is vacuumed away and the ids wrap around: the name has the transaction that
//   wrote the first chunk, and that chunk's place;
// - after a transaction has truncated its own new table in place: until that transaction ends, the
//   name has its command too.
// After a crash a transaction's number may be used again, but the engine has ended by then.
#pragma once

#include <array>

#include "postgres/values/arrays.h"

namespace pgk::postgres {

class StoredName {
 public:
  // `purpose` tells apart what is made of the same arguments. A name that would be longer than
  // `longest` is none.
  StoredName(const char* purpose, size_t longest);

  // An array that has been read is named by its contents.
  void add(const Array& array);
  void add(Bytes bytes);

  bool is_valid() const { return is_valid_; }
  std::string_view bytes() const { return {bytes_.data, static_cast<size_t>(bytes_.len)}; }
  std::span<const Oid> toast_relations() const { return {toast_relations_.data(), stored_count_}; }

 private:
  static constexpr size_t kMostStored = 4;

  void add_stored(Datum pointer);
  void add_numbers(std::initializer_list<uint32> numbers);

  size_t longest_;
  StringInfoData bytes_{};
  bool is_valid_ = true;
  std::array<Oid, kMostStored> toast_relations_{};
  size_t stored_count_ = 0;
};

// What the arrays that are not read would take if they were.
size_t unread_bytes(std::initializer_list<const Array*> arrays);

// The table whose values a TOAST relation holds; InvalidOid if it has been dropped.
Oid table_of_toast_relation(Oid toast_relation);

}  // namespace pgk::postgres
