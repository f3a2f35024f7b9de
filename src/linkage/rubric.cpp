#include "linkage/rubric.h"

#include <ranges>

#include "linkage/trigrams.h"
#include "linkage/weights.h"
#include "runtime/keys.h"

namespace pgk::linkage {
namespace {

// Under seeds that are close, XXH3 gives different short texts one hash.
uint64_t key_of(size_t field, bool is_trigram, Bytes text) {
  const uint64_t seed = scramble(2 * field + (is_trigram ? 1 : 0));
  return XXH3_64bits_withSeed(text.data(), text.size(), seed) | 1;
}

// The key's, or else the free one that it would take.
size_t place_of(std::span<const Rubric::Slot> slots, uint64_t key) {
  size_t place = (key >> 32) & (slots.size() - 1);
  while (slots[place].key != key && slots[place].key != 0) place = (place + 1) & (slots.size() - 1);
  return place;
}

double spread_of(const Model& model, const Field& field) {
  const std::span<const Level> levels = model.levels_of(field);
  return std::max(levels.back().weight, 0.0) - std::min(levels.front().weight, 0.0);
}

bool is_blank(const Table& values, size_t row) {
  return std::ranges::all_of(std::views::iota(0U, values.field_count),
                             [&](size_t field) { return values.at(row, field).empty(); });
}

}  // namespace

Encoding utf8_encoding() {
  static constexpr auto kWidths = [] {
    std::array<uint8_t, kByteValues> widths{};
    for (size_t byte = 0; byte < widths.size(); ++byte)
      widths[byte] =
          std::clamp<size_t>(std::countl_one(static_cast<uint8_t>(byte)), 1, kMostUtf8Bytes);
    return widths;
  }();
  return {kWidths};
}

void Rubric::validate() const {
  rules.validate();
  require(is_sound(is_learnt), "bad model");
  require(rules.has_ceilings() && scored.size() == rules.fields.size() &&
              std::ranges::all_of(scored, [&](uint32_t field) { return field < fields.size(); }) &&
              std::ranges::all_of(
                  fields, [](const Field& field) { return field.unseen_copies <= kMostCopies; }),
          "bad fields");
  require(std::has_single_bit(slots.size()) &&
              std::ranges::any_of(slots, [](const Slot& slot) { return slot.key == 0; }),
          "bad notes");
}

OwnedRubric::OwnedRubric(const Model& model) {
  add_notes(model);
  for (uint32_t number = 0; number < model.fields.size(); ++number) {
    const Field& field = model.fields[number];
    if (spread_of(model, field) > 0 || field.identifies()) scored_.push_back(number);
  }
  if (scored_.empty()) scored_.push_back(0);
  // A pair is given up sooner if the fields that can lose most come first.
  std::ranges::stable_sort(scored_, std::greater(),
                           [&](uint32_t field) { return spread_of(model, model.fields[field]); });
  for (const uint32_t field : scored_) add_rule(model, model.fields[field]);
  const bool has_identity = std::ranges::any_of(model.fields, &Field::identifies);
  const record::Extras extras{model.header.prior, has_identity ? model.header.if_unidentified : 0,
                              kCeilingUnit};
  view_ = {fields_, scored_, slots_, record::Rules::sum(rules_, pieces_, 1, extras),
           model.header.is_learnt};
}

void OwnedRubric::add_notes(const Model& model) {
  slots_.resize(std::bit_ceil(2 * model.notes.size() + 1));
  for (const Field& field : model.fields) {
    uint32_t noted_values = 0;
    for (const Note& note : model.notes_of(field)) {
      const uint64_t key = key_of(fields_.size(), note.kind == Note::kTrigram, model.text_of(note));
      slots_[place_of(slots_, key)] = {key, note.kind, note.number};
      noted_values += note.kind == Note::kTrigram ? 0 : 1;
    }
    fields_.push_back({field.measure, field.unseen_copies, noted_values});
  }
}

void OwnedRubric::add_rule(const Model& model, const Field& field) {
  const std::span<const Level> levels = model.levels_of(field);
  const size_t first = pieces_.size();
  for (const Level& level :
       levels.subspan(levels.size() > 1 && field.identifies_from >= levels[1].at_least ? 1 : 0))
    pieces_.push_back({level.at_least, 0, level.weight});
  rules_.push_back({.formula = kMeasures[field.measure].formula,
                    .pieces = Range::of(first, pieces_.size()),
                    .lowest = levels.front().weight,
                    .identifies_from = field.identifies_from});
}

RecordWriter::Written RecordWriter::write_field(const Table& values, size_t row, size_t field,
                                                ByteVector& bytes) {
  const Rubric::Field& how = rubric_.fields[field];
  const auto find = [&](bool is_trigram, Bytes text) {
    return rubric_.slots[place_of(rubric_.slots, key_of(field, is_trigram, text))];
  };
  const Bytes value = values.at(row, field);
  Written written{Slice(bytes.size(), kNone)};
  if (value.empty() && (rubric_.is_learnt || is_blank(values, row))) return written;
  if (const Rubric::Slot note = how.noted_values > 0 ? find(false, value) : Rubric::Slot();
      note.key != 0) {
    if (note.kind == Note::kPlaceholder) return written;
    written.ceiling = std::min<uint16_t>(note.number, record::kNoCeiling);
  }
  if (how.measure == kTrigram) {
    bytes.resize(bytes.size() + value.size() * (1 + kMostCopies), trigram::kMark);
    uint8_t* next = bytes.data() + written.text.offset;
    for_trigrams(value, padded_, [&](Bytes letter, Bytes trigram) {
      const Rubric::Slot note = find(true, trigram);
      for (const uint8_t byte : letter) *next++ = byte;
      next += note.key == 0 ? how.unseen_copies : std::min<uint32_t>(note.number, kMostCopies);
    });
    bytes.resize(next - bytes.data());
  } else {
    bytes.insert(bytes.end(), value.begin(), value.end());
  }
  written.text.size = bytes.size() - written.text.offset;
  return written;
}

void RecordWriter::write_record(const Table& values, size_t row, ByteVector& bytes, Slice* slices) {
  ceilings_.clear();
  for (const uint32_t field : rubric_.scored) {
    const Written written = write_field(values, row, field, bytes);
    *slices++ = written.text;
    ceilings_.push_back(written.ceiling);
  }
  *slices = Slice(bytes.size(), ceilings_.size());
  bytes.insert(bytes.end(), ceilings_.begin(), ceilings_.end());
}

OwnedColumn records_of(Context& context, const Rubric& rubric, const Table& values) {
  const size_t width = rubric.record_width();
  return write_column(context, values.size(), width, values.grain(),
                      [&](Range rows, ByteVector& bytes, Slice* slices) {
                        RecordWriter writer(rubric);
                        for (size_t row = rows.begin; row < rows.end; ++row, slices += width)
                          writer.write_record(values, row, bytes, slices);
                      });
}

}  // namespace pgk::linkage
