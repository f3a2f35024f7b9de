// A model, as it is learnt and stored: what each field's similarity says about a pair of rows.
#pragma once

#include <string_view>
#include <vector>

#include "measures/text_measures.h"

namespace pgk::linkage {

constexpr auto kMeasures = std::to_array<measures::NamedFormula>({
    {"jaro_winkler", jaro_winkler::Formula{}},
    {"osa", edit::Formula{.is_similarity = true, .swaps = true}},
    {"edit", edit::Formula{.is_similarity = true}},
    {"trigram", trigram::Formula{.is_marked = true}},
    {"exact", edit::Formula{.is_similarity = true}},
});
// In the same order.
enum Measure : uint32_t { kJaroWinkler, kOsa, kEdit, kTrigram, kExact };

// The pairs from one similarity up to the next level's.
struct Level {
  double at_least;
  double weight;
  // Their shares of the matches and of all other pairs, for a reader.
  double of_matches;
  double of_others;
};

// About a value or a trigram that several rows have.
struct Note {
  enum Kind : uint16_t {
    kCommonValue,  // the number is its ceiling, in kCeilingUnit
    kPlaceholder,  // it is taken as missing
    kTrigram,      // the number is how many times it counts
  };

  Slice text;
  Kind kind;
  uint16_t number;
};

constexpr uint32_t kMostCopies = 8;  // of a trigram

struct Field {
  Measure measure = kExact;
  Range levels{};  // the first is from 0, and the weights never fall
  Range notes{};
  uint32_t unseen_copies = 1;  // of a trigram with no note
  double identifies_from = search::kSatisfied;

  bool identifies() const { return identifies_from <= 1; }
};

struct Model {
  // One that links only rows that are equal in every field.
  static Model of_equality(size_t field_count, uint64_t rows);

  // These add to the last field.
  void add_level(const Level& level);
  void add_note(Note::Kind kind, Bytes text, uint16_t number = 0);
  Field& add_field(Measure measure);

  std::span<const Level> levels_of(const Field& field) const {
    return std::span(levels).subspan(field.levels.begin, field.levels.size());
  }
  std::span<const Note> notes_of(const Field& field) const {
    return std::span(notes).subspan(field.notes.begin, field.notes.size());
  }
  Bytes text_of(const Note& note) const {
    return std::span(texts).subspan(note.text.offset, note.text.size);
  }

  struct Header {
    uint64_t rows = 0;
    double prior = 0;
    // Added if there are fields that identify, and none of them does.
    double if_unidentified = 0;
    // If not, a missing value equals another, and differs from all else.
    bool is_learnt = true;
  };

  Header header;
  std::vector<Field> fields;
  std::vector<Level> levels;
  std::vector<Note> notes;
  std::vector<uint8_t> texts;
};

// What a user should know of the learning.
struct Finding {
  enum Kind : uint32_t {
    kTooFewRows,
    kOneField,
    kNoMatches,
    kNotConverged,
    kEmptyField,
    kConstantField,
    kUselessField,
    kSpareField,  // others say more, and only so many are used
    kPlaceholder,
    kIdentity,  // households were found, and this field tells their members apart
  };

  Kind kind;
  uint32_t field = 0;
  uint32_t row = 0;  // that has the placeholder
};

}  // namespace pgk::linkage
