// Writes a message's fields into a packet, and reads them back, trusting nothing.
//
// Both ends are one build on one machine, so numbers travel as they are. A span travels as its
// place in the buffer that the two share, and a vector in the packet itself.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/buffer.h"
#include "runtime/error.h"

namespace pgk::engine {

constexpr size_t kSpanAlignment = 64;

// Bytes that belong at an offset in the shared buffer.
struct Placement {
  std::span<const std::byte> bytes;
  size_t offset;
};

class Encoder {
 public:
  void operator()(const auto&... values) { (put(values), ...); }

  std::string packet;
  std::vector<Placement> placements;
  size_t shared_bytes = 0;

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      packet.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      const_cast<T&>(value).serialize(*this);  // one list serves reading and writing
    }
  }

  void put(const std::string& text) {
    put(text.size());
    packet += text;
  }

  template <class T>
  void put(const std::span<const T>& values) {
    (*this)(shared_bytes, values.size());
    placements.push_back({std::as_bytes(values), shared_bytes});
    shared_bytes += round_up(values.size_bytes(), kSpanAlignment);
  }

  template <class T>
  void put(const std::vector<T>& values) {
    static_assert(std::has_unique_object_representations_v<T>);
    put(values.size());
    packet.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  }

  template <class... Kinds>
  void put(const std::variant<Kinds...>& choice) {
    put(choice.index());
    std::visit(*this, choice);
  }
};

class Decoder {
 public:
  Decoder(std::string_view packet, std::span<const std::byte> shared)
      : rest_(packet), shared_(shared) {}

  void operator()(auto&... values) { (get(values), ...); }
  bool at_end() const { return rest_.empty(); }

 private:
  std::string_view take(size_t bytes) {
    require(bytes <= rest_.size(), "message too short");
    return std::exchange(rest_, rest_.substr(bytes)).substr(0, bytes);
  }

  template <class T>
  T next() {
    T value{};
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      value = next<T>();
    } else {
      value.serialize(*this);
    }
  }

  void get(bool& flag) { flag = next<uint8_t>() != 0; }
  void get(std::string& text) { text = take(next<size_t>()); }

  template <class T>
  void get(std::span<const T>& values) {
    const auto offset = next<size_t>();
    const auto count = next<size_t>();
    require(offset % kSpanAlignment == 0 && offset <= shared_.size() &&
                count <= (shared_.size() - offset) / sizeof(T),
            "array outside the shared buffer");
    values = {reinterpret_cast<const T*>(shared_.data() + offset), count};
  }

  template <class T>
  void get(std::vector<T>& values) {
    const auto count = next<size_t>();
    require(count <= rest_.size() / sizeof(T), "message too short");
    values.resize(count);
    take(count * sizeof(T)).copy(reinterpret_cast<char*>(values.data()), count * sizeof(T));
  }

  template <class... Kinds>
  void get(std::variant<Kinds...>& choice) {
    const auto index = next<size_t>();
    require(index < sizeof...(Kinds), "unknown kind of message or job");
    size_t kind = 0;
    ((kind++ == index ? get(choice.template emplace<Kinds>()) : void()), ...);
  }

  std::string_view rest_;
  std::span<const std::byte> shared_;
};

template <class Message>
Encoder encode(const Message& message) {
  Encoder encoder;
  encoder(message);
  return encoder;
}

template <class Message>
Message decode(std::string_view packet, std::span<const std::byte> shared = {}) {
  Decoder decoder(packet, shared);
  Message message;
  decoder(message);
  require(decoder.at_end(), "message too long");
  return message;
}

// A copy of a message that owns its arrays, and so outlasts the buffer that it came in.
template <class Message>
class Kept {
 public:
  Kept(Memory& memory, const Message& original) {
    const Encoder encoder = encode(original);
    arrays_ = {memory, encoder.shared_bytes};
    for (const auto& [bytes, offset] : encoder.placements)
      std::ranges::copy(bytes, arrays_.data() + offset);
    message_ = decode<Message>(encoder.packet, arrays_);
  }

  const Message& operator*() const { return message_; }
  const Message* operator->() const { return &message_; }

 private:
  Buffer<std::byte> arrays_;
  Message message_;
};

}  // namespace pgk::engine
