// Disjoint sets that threads may merge at the same time. A set's root is its least member.
#pragma once

#include "runtime/buffer.h"
#include "runtime/fetch_ahead.h"
#include "runtime/portable.h"

namespace pgk::search {

class Components {
 public:
  // Links are distances to a lesser member, so that zeroed memory is all roots.
  Components(Memory& memory, size_t count) : links_(memory, count) {}

  uint32_t root(uint32_t member) const {
    while (const uint32_t link = Relaxed(links_[member]).load()) {
      const uint32_t further = Relaxed(links_[member - link]).load();
      if (further != 0) Relaxed(links_[member]).store(link + further);
      member -= link + further;
    }
    return member;
  }

  void prefetch(uint32_t member) const { fetch_ahead(&links_[member]); }

  void merge(uint32_t a, uint32_t b) const {
    while ((a = root(a)) != (b = root(b))) {
      if (a < b) std::swap(a, b);
      uint32_t still_root = 0;
      if (Relaxed(links_[a]).replace(still_root, a - b)) return;
    }
  }

 private:
  Buffer<uint32_t> links_;
};

}  // namespace pgk::search
