#include "linkage/row_scorer.h"

#include "linkage/weights.h"

namespace pgk::linkage {

Table RowScorer::fold(const Table& rows) {
  value_bytes_.clear();
  values_.clear();
  for (size_t i = 0; i < rows.texts.size(); ++i) {
    const size_t start = value_bytes_.size();
    folder_.append_value(rows.texts[i], value_bytes_);
    values_.emplace_back(start, value_bytes_.size() - start);
  }
  return {{value_bytes_, values_}, {}, rows.field_count};
}

Column RowScorer::records(const Rubric& rubric, const Table& rows) {
  const Table values = fold(rows);
  RecordWriter writer(rubric);
  record_bytes_.clear();
  records_.resize(rows.size() * rubric.record_width());
  for (size_t row = 0; row < rows.size(); ++row)
    writer.write_record(values, row, record_bytes_, &records_[row * rubric.record_width()]);
  return {record_bytes_, records_};
}

double RowScorer::weight(const Rubric& rubric, const Table& rows) {
  return weight_of_records(rubric.rules, records(rubric, rows), 0, 1,
                           [&](const measures::Formula& formula, Bytes a, Bytes b) {
                             return scorer_.score(formula, a, b);
                           });
}

std::span<const RowScorer::Part> RowScorer::parts(const Model& model, const Rubric& rubric,
                                                  const Table& rows) {
  const Table values = fold(rows);
  RecordWriter writer(rubric);
  parts_.assign(model.fields.size(), {});
  for (size_t number = 0; number < parts_.size(); ++number) {
    const Field& field = model.fields[number];
    record_bytes_.clear();
    const auto a = writer.write_field(values, 0, number, record_bytes_);
    const auto b = writer.write_field(values, 1, number, record_bytes_);
    const std::array slices{a.text, b.text};
    const Column texts{record_bytes_, slices};
    if (texts.is_null(0) || texts.is_null(1)) continue;
    double similarity = scorer_.score(kMeasures[field.measure].formula, texts[0], texts[1]);
    double weight =
        std::ranges::upper_bound(model.levels_of(field), similarity, {}, &Level::at_least)[-1]
            .weight;
    if (const uint8_t ceiling = std::min(a.ceiling, b.ceiling); ceiling < record::kNoCeiling)
      weight = std::min(weight, ceiling * kCeilingUnit);
    if (field.measure == kExact) similarity = std::floor(similarity);
    parts_[number] = {similarity, weight, similarity >= field.identifies_from};
  }
  return parts_;
}

}  // namespace pgk::linkage
