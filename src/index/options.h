// Compares measures by all that their serialize() lists.
#pragma once

#include <string>

#include "measures/comparison.h"

namespace pgk::index {

// Equal bytes mean equal members, at any depth. A member of a kind that it does not know fails to
// compile.
class OptionBytes {
 public:
  void operator()(const auto&... members) { (add(members), ...); }

  std::string bytes;

 private:
  template <class Member>
  void add(const Member& member) {
    if constexpr (std::is_arithmetic_v<Member> || std::is_enum_v<Member>) {
      bytes.append(reinterpret_cast<const char*>(&member), sizeof(member));
    } else {
      const_cast<Member&>(member).serialize(*this);
    }
  }

  // The engine is sent these as they are, too. Padding could only make equal ones seem to differ.
  template <class Item>
  void add(const std::span<Item>& items) {
    static_assert(std::is_trivially_copyable_v<Item>);
    add(items.size());
    bytes.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
  }
};

inline bool are_the_same(const measures::AnyMeasure& a, const measures::AnyMeasure& b) {
  const auto bytes_of = [](const measures::AnyMeasure& measure) {
    OptionBytes options;
    std::visit(options, measure);
    return options.bytes;
  };
  return a.index() == b.index() && bytes_of(a) == bytes_of(b);
}

}  // namespace pgk::index
