// The index's pages, as the code in this folder reaches them.
//
// It only ever has copies. So it holds no lock while it computes, and what it has validated stays
// valid. Nothing that it reads is trusted.
#pragma once

#include <string>

#include "index/format.h"

namespace pgk::index {

// The index is not as this code would have left it.
class Damage : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

// A page has gone to another owner, since the meta page no longer leads to its own. That is no
// damage to a reader that holds no lock: it must go on from the meta page as it is now.
class PageReused : public Damage {
 public:
  PageReused() : Damage("A page was reused while it was being read.") {}
};

inline void expect(bool condition, const char* otherwise) {
  if (!condition) throw Damage(otherwise);
}

template <class T>
Bytes raw(std::span<T> items) {
  return {reinterpret_cast<const uint8_t*>(items.data()), items.size_bytes()};
}

template <class T>
Bytes raw_item(const T& item) {
  return raw(std::span(&item, 1));
}

template <class T>
std::span<uint8_t> writable(std::span<T> items) {
  return {reinterpret_cast<uint8_t*>(items.data()), items.size_bytes()};
}

// Any call may throw for a cancel. A page of another owner is Damage.
class Pages {
 public:
  explicit Pages(bool has_tenants = false) : has_tenants_(has_tenants) {}

  bool has_tenants() const { return has_tenants_; }

  // Returns how many bytes the page had from `offset` on, up to the size of `out`.
  virtual size_t read_up_to(Owner owner, Block block, size_t offset, std::span<uint8_t> out) = 0;
  // Makes the page longer if need be. It happens whole or not at all.
  virtual void write(Owner owner, Block block, size_t offset, Bytes bytes) = 0;
  virtual Block add(Owner owner, Bytes bytes) = 0;

  void read(Owner owner, Block block, size_t offset, std::span<uint8_t> out) {
    expect(read_up_to(owner, block, offset, out) == out.size(), "A page is too short.");
  }

 protected:
  ~Pages() = default;

 private:
  bool has_tenants_;
};

}  // namespace pgk::index
