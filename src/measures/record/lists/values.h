// The values of one field of some records.
#pragma once

#include "runtime/first_table.h"
#include "runtime/range.h"
#include "text/distinct_texts.h"

namespace pgk::record::lists {

// Numbers them in the order of their first records. Keeps the records.
class Values {
 public:
  static constexpr size_t kBytesPerRecord = 24;

  Values(Context& context, const TextsView& records, Range part, size_t field);
  Values(const Values&) = delete;

  size_t size() const { return firsts_.size(); }
  Symbols operator[](uint32_t value) const { return keys_.symbols(firsts_[value]); }
  // These give kNone for NULL, and for a text that is no value.
  uint32_t of(uint32_t record) const { return index_.firsts[record - keys_.first]; }
  uint32_t find(Symbols text) const;

  // Some of them as a search takes texts, with no summaries yet. Their entries are their numbers.
  DistinctTexts texts(Context& context, std::span<const uint32_t> values) const;

 private:
  struct Keys : ByteKeys {
    Symbols symbols(size_t i) const { return records[place(i)]; }
    size_t place(size_t i) const { return (first + i) * records.field_count + field; }
    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): templates call it
    Key key(size_t i) const { return key_of(symbols(i), records.is_null(place(i))); }
    static Key key_of(Symbols text, bool is_null) {
      return {{reinterpret_cast<const uint8_t*>(text.data()), text.size_bytes()}, is_null};
    }

    TextsView records;
    uint32_t first;
    size_t field;
  };

  const Keys keys_;
  KeyIndex<Keys> index_;  // whose firsts become the values' numbers
  Buffer<uint32_t> firsts_;
};

// The targets' values, each with its list.
class ListedValues : public Values {
 public:
  static constexpr size_t kBytesPerRecord = Values::kBytesPerRecord + 8;

  ListedValues(Context& context, const DistinctTexts& targets, size_t field);
  // The rest of the making, which takes one core.
  void fill_lists(Context& context);

  uint32_t list_size(uint32_t value) const { return starts[value + 1] - starts[value]; }

  Buffer<uint32_t> starts;  // of each list, and the end of the last
  Buffer<uint32_t> targets;
};

}  // namespace pgk::record::lists
