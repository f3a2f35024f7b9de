// How a job of linkage hands back its arrays: each after its size, and padded to 8 bytes.
#pragma once

#include "linkage/model.h"
#include "runtime/sink.h"

namespace pgk::linkage {

void write_bytes(Sink& sink, std::span<const std::byte> bytes);
template <class T>
void write_array(Sink& sink, std::span<const T> items) {
  write_bytes(sink, std::as_bytes(items));
}
void write_model(Sink& sink, const Model& model);

class ArrayReader {
 public:
  // Aligned to 8 bytes.
  explicit ArrayReader(std::span<const std::byte> result) : rest_(result) {}

  template <class T>
  std::span<const T> next() {
    const std::span<const std::byte> bytes = next_bytes();
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  Model next_model();

 private:
  std::span<const std::byte> next_bytes();

  std::span<const std::byte> rest_;
};

}  // namespace pgk::linkage
