// The weight of one pair of rows, which defines it for every search.
#pragma once

#include "linkage/rubric.h"
#include "measures/pair_scorer.h"

namespace pgk::linkage {

// Keeps its tables from pair to pair. A Table here has fields as they are given, and as many as the
// rubric.
class RowScorer {
 public:
  struct Part {
    std::optional<double> similarity;  // none if a value is missing
    double weight = 0;
    bool identifies = false;
  };

  explicit RowScorer(std::function<void()> check) : pacer_(std::move(check)) {}

  // These last until the next call.
  Column records(const Rubric& rubric, const Table& rows);
  // Of the first two rows.
  double weight(const Rubric& rubric, const Table& rows);
  std::span<const Part> parts(const Model& model, const Rubric& rubric, const Table& rows);

 private:
  Table fold(const Table& rows);

  Pacer pacer_;
  Folder folder_{pacer_};
  measures::PairScorer scorer_{utf8_encoding(), pacer_};
  ByteVector value_bytes_;
  std::vector<Slice> values_;
  ByteVector record_bytes_;
  std::vector<Slice> records_;
  std::vector<Part> parts_;
};

// Of two of these records. score(formula, text, text) scores a field.
template <class Score>
double weight_of_records(const record::Rules& rules, const Column& records, size_t a, size_t b,
                         const Score& score) {
  a *= rules.field_count();
  b *= rules.field_count();
  return rules.score(
      rules.lowest,
      [&](size_t field, double /*cutoff*/) {
        return records.is_null(a + field) || records.is_null(b + field)
                   ? record::kMissing
                   : score(rules.fields[field].formula, records[a + field], records[b + field]);
      },
      records[a + rules.fields.size()], records[b + rules.fields.size()]);
}

}  // namespace pgk::linkage
