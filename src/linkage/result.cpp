#include "linkage/result.h"

#include <cstring>

namespace pgk::linkage {
namespace {

void write_padded(Sink& sink, std::span<const std::byte> bytes) {
  sink.produce<std::byte>(
      round_up(bytes.size(), sizeof(uint64_t)), [&](size_t first, std::span<std::byte> batch) {
        const std::span<const std::byte> part =
            bytes.subspan(first, std::min(batch.size(), bytes.size() - first));
        std::fill(std::ranges::copy(part, batch.begin()).out, batch.end(), std::byte{});
      });
}

}  // namespace

void write_bytes(Sink& sink, std::span<const std::byte> bytes) {
  const uint64_t size = bytes.size();
  write_padded(sink, std::as_bytes(std::span(&size, 1)));
  write_padded(sink, bytes);
}

void write_model(Sink& sink, const Model& model) {
  write_array(sink, std::span(&model.header, 1));
  write_array<Field>(sink, model.fields);
  write_array<Level>(sink, model.levels);
  write_array<Note>(sink, model.notes);
  write_array<uint8_t>(sink, model.texts);
}

std::span<const std::byte> ArrayReader::next_bytes() {
  uint64_t size = 0;
  require(rest_.size() >= sizeof size, "result too short");
  std::memcpy(&size, rest_.data(), sizeof size);
  rest_ = rest_.subspan(sizeof size);
  require(size <= rest_.size() && round_up(size, sizeof size) <= rest_.size(), "result too short");
  return std::exchange(rest_, rest_.subspan(round_up(size, sizeof size))).first(size);
}

Model ArrayReader::next_model() {
  const auto next_into = [&]<class T>(std::vector<T>& items) {
    const std::span<const T> read = next<T>();
    items.assign(read.begin(), read.end());
  };
  Model model{next<Model::Header>().front()};
  next_into(model.fields);
  next_into(model.levels);
  next_into(model.notes);
  next_into(model.texts);
  return model;
}

}  // namespace pgk::linkage
