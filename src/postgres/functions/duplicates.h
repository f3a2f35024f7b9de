// Runs the dedup job, and applies what it finds to values of one width.
#pragma once

#include "postgres/engine/call.h"

namespace pgk::postgres {

class Duplicates {
 public:
  Duplicates(SqlCall& call, const Column& keys);

  bool has(size_t i) const { return (words_[i / 64] >> i % 64 & 1) != 0; }
  size_t survivors() const { return starts_.back(); }
  bool any() const { return survivors() < count_; }

  // Copies the values, with `fill` over and over in the place of each duplicate.
  void replace(Bytes values, Bytes fill, std::span<std::byte> out) const;
  void compact(Bytes values, std::span<std::byte> out) const;

 private:
  void for_pieces(Callback<size_t, size_t> use) const;

  size_t count_;
  size_t piece_;  // values in one thread's task
  size_t threads_ = 1;
  std::span<uint64_t> words_;
  std::span<size_t> starts_;  // survivors before each piece
};

}  // namespace pgk::postgres
