#include "linkage/model.h"

namespace pgk::linkage {

Model Model::of_equality(size_t field_count, uint64_t rows) {
  constexpr double kSure = 10;
  Model model{{rows, kSure - 2 * kSure * static_cast<double>(field_count), 0, false}};
  for (size_t field = 0; field < field_count; ++field) {
    model.add_field(kExact);
    model.add_level({0, 0, 0, 1});
    model.add_level({1, 2 * kSure, 1, 0});
  }
  return model;
}

Field& Model::add_field(Measure measure) {
  return fields.emplace_back(Field{measure, Range::of(levels.size(), levels.size()),
                                   Range::of(notes.size(), notes.size())});
}

void Model::add_level(const Level& level) {
  levels.push_back(level);
  ++fields.back().levels.end;
}

void Model::add_note(Note::Kind kind, Bytes text, uint16_t number) {
  notes.push_back({Slice(texts.size(), text.size()), kind, number});
  texts.insert(texts.end(), text.begin(), text.end());
  ++fields.back().notes.end;
}

}  // namespace pgk::linkage
