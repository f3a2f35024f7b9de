// Fills a join's two sides as far as its memory allows.
//
// It has what work_mem gives a hash join, and takes more from the server's pool as its rows come,
// up to join_mem. Five eighths of that are for the inner side, and one is left for ranking.
#pragma once

#include "postgres/join/executor/input.h"
#include "postgres/join/executor/memory_pool.h"

namespace pgk::postgres::join {

class JoinMemory {
 public:
  JoinMemory(Input& outer, Input& inner) : outer_(outer), inner_(inner) {}

  // These add to the held rows, until there are so many. They return whether there is room left.
  bool fill_inner(size_t rows, bool can_pair);
  bool fill_outer(size_t rows, bool can_pair, InnerRows inner);

  // Whether inner rows of several processes, each within its own limit, are so together too.
  bool may_share(const Extent& whole) const;

  // For sorting about so many pairs.
  size_t bytes_for_ranking(double pairs);

  bool uses_pool() const { return share_.bytes() > 0; }
  // Once both sides have freed theirs.
  void give_back() { share_.give_back(); }

 private:
  size_t total() const;
  bool grow_to(size_t bytes);
  size_t ample_for_batch(InnerRows inner) const;

  Input& outer_;
  Input& inner_;
  PoolShare share_;
};

}  // namespace pgk::postgres::join
