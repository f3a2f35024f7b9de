// The rows that a model is learnt from, in an order that only their content decides.
#pragma once

#include "linkage/table.h"

namespace pgk::linkage {

class Population {
 public:
  // Keeps `values`. Only those of `fields` count, and rows with none of them are left out. `texts`
  // are the rows as they were given.
  Population(Context& context, const Table& texts, const Table& values,
             std::span<const uint32_t> fields);

  size_t size() const { return members_.size(); }
  size_t grain() const { return values_.grain(); }
  const Table& values() const { return values_; }
  uint32_t position(uint32_t row) const { return members_[row].position; }
  Bytes value(uint32_t row, size_t field) const { return values_.at(position(row), field); }
  // Of the row before it.
  bool is_copy(uint32_t row) const {
    return row > 0 && members_[row].key() == members_[row - 1].key();
  }

  // Those that it cannot match: itself, and the others of its source.
  Range kin_of(uint32_t row) const { return kin_.empty() ? Range{row, row + 1} : kin_[row]; }
  // Whether each row is of one of two sources, and so has one partner at most.
  bool are_two_tables() const { return are_two_tables_; }
  bool is_too_small() const { return is_too_small_; }

  // Pairs are learnt from only if they have one of these rows.
  std::span<const uint32_t> sample() const { return sample_; }
  bool is_sampled(uint32_t row) const;

 private:
  struct Member {
    uint64_t source;  // hashes; 0 for no source
    uint64_t content;
    uint32_t position;
    uint32_t spelling;  // orders copies, whose words and placeholders may be written differently

    std::pair<uint64_t, uint64_t> key() const { return {source, content}; }
  };

  void find_kin(Context& context);

  const Table& values_;
  Buffer<Member> members_;
  Buffer<Range> kin_;
  bool are_two_tables_ = false;
  bool is_too_small_ = false;
  Buffer<uint32_t> sample_;
};

}  // namespace pgk::linkage
