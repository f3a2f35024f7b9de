// Makes rows into the records that a search by a model of linkage takes.
#pragma once

#include "linkage/row_scorer.h"
#include "postgres/values/field_reader.h"
#include "postgres/values/linkage_json.h"

namespace pgk::postgres {

// The backend's one. From C++.
linkage::RowScorer& row_scorer();

// Keeps the current memory context.
class RowRecords {
 public:
  explicit RowRecords(Datum model)
      : model_(LinkageCache::create_in(CurrentMemoryContext)->read(model)) {}

  measures::Comparison comparison() const { return model_.rubric->comparison(); }
  // None if match_weight would refuse the row. It lasts until the next call.
  std::optional<Column> read(Datum row);

 private:
  const LinkageModel& model_;
  FieldReader reader_;
  FieldTexts texts_;
};

// For the planner, which cannot read a model: one of six usual fields.
record::Measure usual_linkage();

}  // namespace pgk::postgres
