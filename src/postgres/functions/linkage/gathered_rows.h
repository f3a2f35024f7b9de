// Holds rows until a job of linkage can be given them all.
#pragma once

#include "linkage/jobs.h"
#include "postgres/engine/call.h"
#include "postgres/values/field_reader.h"

namespace pgk::postgres {

// Keeps the current memory context.
class GatheredRows {
 public:
  // `expected_rows` may be fewer than will come. Both fail as soon as it is sure that the job could
  // not keep within max_memory.
  GatheredRows(FieldReader& reader, bool learns, bool searches, size_t expected_rows = 0)
      : reader_(reader), learns_(learns), searches_(searches), expected_rows_(expected_rows) {}
  // Leaves garbage in the current memory context. A NULL row has no value in any field.
  void add_fields(NullableDatum row);
  // Of the last row; for each row, or for none.
  void add_source(NullableDatum source);

  // 0 if all rows were NULL.
  size_t field_count() const { return field_count_; }
  linkage::Table table() const;

 private:
  void require_room();

  FieldReader& reader_;
  const bool learns_;
  const bool searches_;
  const size_t expected_rows_;
  size_t rows_ = 0;
  size_t field_count_ = 0;
  size_t checked_bytes_ = 0;
  bool has_sources_ = false;
  FieldTexts fields_;
  FieldTexts sources_;
};

// The whole result of a job, in the current memory context.
linkage::ArrayReader run_linkage(SqlCall& call, const engine::Job& job);

}  // namespace pgk::postgres
