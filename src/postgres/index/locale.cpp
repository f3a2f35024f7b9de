#include "postgres/index/locale.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "index/letters.h"
#include "postgres/support/attempt.h"
#include "postgres/values/words.h"

namespace pgk::postgres::fuzzy {
namespace {

constexpr const char* kChanged =
    "What a letter is, or its lower case, has changed since some of its rows were added.";

// A group's character with that last byte. Empty if the encoding has no such character.
class Spelling {
 public:
  Spelling(uint32_t group, uint8_t last) {
    for (int shift = 16; shift >= 0; shift -= 8) {
      if (group >> shift != 0) bytes_[size_++] = static_cast<uint8_t>(group >> shift);
    }
    bytes_[size_++] = last;
    const auto* const start = reinterpret_cast<const char*>(bytes_.data());
    if (pg_encoding_verifymbchar(GetDatabaseEncoding(), start, size_) != size_) size_ = 0;
  }

  Bytes bytes() const { return Bytes(bytes_).first(size_); }

 private:
  std::array<uint8_t, sizeof(Character)> bytes_{};
  int size_ = 0;
};

// In every encoding of a server, this byte can end a character of several.
bool has_characters(uint32_t group) { return group == 0 || !Spelling(group, 0xA1).bytes().empty(); }

// The C library may refuse a character that the encoding allows. That has no words.
void append_any_words(Bytes text, GrowingArray<uint8_t>& words) {
  const size_t start = words.size();
  ErrorData* const error = attempt([&] { append_words(text, words); });
  if (error == nullptr) return;
  if (error->sqlerrcode != ERRCODE_CHARACTER_NOT_IN_REPERTOIRE) ReThrowError(error);
  words.shorten(start);
}

// From PostgreSQL. This is part of the format.
uint64_t fingerprint_of_group(uint32_t group) {
  GrowingArray<uint8_t> text;
  GrowingArray<uint8_t> words;
  for (size_t last = 1; last < kByteValues; ++last) text.append(Spelling(group, last).bytes());
  text.push_back(' ');
  append_any_words(text.items(), words);
  // Unless all are letters without case, each is tried at a word's start and at its end.
  const bool are_unchanged = std::ranges::equal(text.items(), words.items());
  for (size_t last = 1; !are_unchanged && last < kByteValues; ++last) {
    const Spelling character(group, last);
    if (character.bytes().empty()) continue;
    text.clear();
    text.append(character.bytes());
    text.push_back('a');
    text.append(character.bytes());
    append_any_words(text.items(), words);
  }
  return hash_bytes_extended(words.items().data(), static_cast<int>(words.size()), group);
}

// A process's locale never changes.
uint64_t fingerprint_of(Range groups) {
  static boost::unordered_flat_map<uint64_t, uint64_t> known;
  const uint64_t key = uint64_t{groups.begin} << 32 | groups.end;
  if (const auto found = known.find(key); found != known.end()) return found->second;
  uint64_t sum = 0;
  if (groups.size() == 1) {
    call_postgres([&] {
      MemoryContext own =
          AllocSetContextCreate(CurrentMemoryContext, "fuzzy letters", ALLOCSET_DEFAULT_SIZES);
      MemoryContext outer = MemoryContextSwitchTo(own);
      sum = has_characters(groups.begin) ? fingerprint_of_group(groups.begin) : 0;
      MemoryContextSwitchTo(outer);
      MemoryContextDelete(own);
    });
  } else {
    for (uint32_t group = groups.begin; group < groups.end; ++group)
      sum += has_characters(group) ? fingerprint_of({group, group + 1}) : 0;
  }
  return known[key] = sum;
}

uint64_t fingerprint_of(const index::Letters& letters) {
  uint64_t sum = 0;
  for (const Range groups : letters.groups()) sum += fingerprint_of(groups);
  return sum;
}

void warn_once(Relation relation) {
  static List* warned = NIL;
  if (list_member_oid(warned, RelationGetRelid(relation))) return;
  MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);
  warned = lappend_oid(warned, RelationGetRelid(relation));
  MemoryContextSwitchTo(outer);
  ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("index \"%s\" is not used", RelationGetRelationName(relation)),
          errdetail("%s", kChanged), errhint("REINDEX it."));
}

}  // namespace

bool are_current(const index::Letters& letters) {
  return letters.is_outdated == 0 && letters.fingerprint == fingerprint_of(letters);
}

void require_current(const index::Letters& letters) {
  index::expect(are_current(letters), kChanged);
}

bool record_letters(index::Letters& stored, const index::Letters& seen) {
  if (stored.is_outdated != 0 || seen.range_count == 0) return false;
  // With rows in the words of two locales, going back to the first would not mend it.
  if (!are_current(stored)) {
    stored.is_outdated = 1;
    return true;
  }
  bool has_more = false;
  for (const Range groups : seen.groups()) has_more |= index::add_groups(stored, groups);
  if (has_more) stored.fingerprint = fingerprint_of(stored);
  return false;
}

bool has_current_words(Oid index) {
  Relation relation = index_open(index, NoLock);
  bool is_current = true;
  with_storage(relation, [&](Storage& storage) {
    try {
      is_current = are_current(storage.meta().letters);
    } catch (const index::Damage&) {
      // That is for a scan to report. The planner may yet choose another path.
    }
  });
  if (!is_current) warn_once(relation);
  index_close(relation, NoLock);
  return is_current;
}

}  // namespace pgk::postgres::fuzzy
