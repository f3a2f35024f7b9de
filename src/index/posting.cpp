#include "index/posting.h"

#include <cstring>
#include <tuple>

namespace pgk::index {
namespace {

// A count below this takes one byte. Any other is this byte and four more.
constexpr uint8_t kLongCount = 255;

size_t size_of_count(uint32_t count) { return count < kLongCount ? 1 : 5; }

// Numbers are big-endian, so that they sort as bytes.
void put(uint8_t*& out, uint32_t number, int bytes) {
  while (bytes-- > 0) *out++ = static_cast<uint8_t>(number >> 8 * bytes);
}

void put_count(uint8_t*& out, uint32_t count) {
  if (count >= kLongCount) put(out, kLongCount, 1);
  put(out, count, count < kLongCount ? 1 : 4);
}

Bytes take_bytes(Bytes& encoded, size_t size) {
  expect(size <= encoded.size(), "A pending list ends inside a row.");
  const Bytes taken = encoded.first(size);
  encoded = encoded.subspan(size);
  return taken;
}

template <class Number>
Number take(Bytes& encoded) {
  uint32_t number = 0;
  for (const uint8_t byte : take_bytes(encoded, sizeof(Number))) number = number << 8 | byte;
  return static_cast<Number>(number);
}

uint32_t take_count(Bytes& encoded) {
  const auto first = take<uint8_t>(encoded);
  return first < kLongCount ? first : take<uint32_t>(encoded);
}

}  // namespace

std::strong_ordering Posting::compare_texts(const Posting& other) const {
  const std::strong_ordering order =
      std::tuple(tenant, size, text.size(), head) <=>
      std::tuple(other.tenant, other.size, other.text.size(), other.head);
  if (order != 0 || text.empty()) return order;
  return std::memcmp(text.data(), other.text.data(), text.size()) <=> 0;
}

size_t Posting::encoded_size(bool has_tenant) const {
  return (has_tenant ? sizeof(tenant) : 0) + size_of_count(size) + size_of_count(text.size()) +
         sizeof(head) + text.size() + sizeof(row);
}

void Posting::append_to(std::vector<uint8_t>& out, bool has_tenant) const {
  const size_t start = out.size();
  out.resize(start + encoded_size(has_tenant));
  uint8_t* at = &out[start];
  if (has_tenant) put(at, tenant, sizeof(tenant));
  put_count(at, size);
  put_count(at, text.size());
  put(at, head, sizeof(head));
  at = std::ranges::copy(text, at).out;
  for (const uint16_t part : {row.block_high, row.block_low, row.item}) put(at, part, sizeof(part));
}

Posting Posting::take_from(Bytes& encoded, bool has_tenant) {
  const Tenant tenant = has_tenant ? take<Tenant>(encoded) : 0;
  const uint32_t size = take_count(encoded);
  const uint32_t length = take_count(encoded);
  expect(is_possible_text(size, length), "A pending row has an impossible length.");
  return {size, take<uint32_t>(encoded), take_bytes(encoded, length),
          Row{take<uint16_t>(encoded), take<uint16_t>(encoded), take<uint16_t>(encoded)}, tenant};
}

}  // namespace pgk::index
