// What scoring needs of a model: how a row's values become a record, and the rules for two records.
#pragma once

#include "linkage/model.h"
#include "linkage/table.h"
#include "measures/comparison.h"

namespace pgk::linkage {

Encoding utf8_encoding();

struct Rubric {
  struct Field {
    Measure measure;
    uint32_t unseen_copies;
    uint32_t noted_values;
  };
  // Of a hash table of the model's notes. A key of 0 is none.
  struct Slot {
    uint64_t key;
    Note::Kind kind;
    uint16_t number;
  };

  void serialize(auto&& visit) { visit(fields, scored, slots, rules, is_learnt); }
  void validate() const;

  measures::Comparison comparison() const { return {record::Measure(rules), utf8_encoding()}; }
  size_t record_width() const { return rules.field_count(); }

  std::span<const Field> fields;
  std::span<const uint32_t> scored;  // for each of the rules' fields, its number in a row
  std::span<const Slot> slots;
  record::Rules rules;
  bool is_learnt = true;
};

class OwnedRubric {
 public:
  explicit OwnedRubric(const Model& model);
  OwnedRubric(const OwnedRubric&) = delete;

  const Rubric& operator*() const { return view_; }
  const Rubric* operator->() const { return &view_; }

 private:
  void add_notes(const Model& model);
  void add_rule(const Model& model, const Field& field);

  std::vector<Rubric::Field> fields_;
  std::vector<uint32_t> scored_;
  std::vector<Rubric::Slot> slots_;
  std::vector<record::FieldRule> rules_;
  std::vector<record::Piece> pieces_;
  Rubric view_;
};

// On one core.
class RecordWriter {
 public:
  struct Written {
    Slice text;  // as the field's measure takes it; NULL if it is missing
    uint8_t ceiling = record::kNoCeiling;
  };

  explicit RecordWriter(const Rubric& rubric) : rubric_(rubric) {}

  // These append to `bytes`. A record has record_width() slices.
  Written write_field(const Table& values, size_t row, size_t field, ByteVector& bytes);
  void write_record(const Table& values, size_t row, ByteVector& bytes, Slice* slices);

 private:
  const Rubric& rubric_;
  std::vector<uint8_t> padded_;
  std::vector<uint8_t> ceilings_;
};

OwnedColumn records_of(Context& context, const Rubric& rubric, const Table& values);

}  // namespace pgk::linkage
