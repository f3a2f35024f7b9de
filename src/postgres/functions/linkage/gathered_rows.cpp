#include "postgres/functions/linkage/gathered_rows.h"

#include "engine/limits.h"
#include "postgres/support/settings.h"
#include "postgres/values/texts.h"

namespace pgk::postgres {

void GatheredRows::add_fields(NullableDatum row) {
  const auto add_blanks = [&](size_t count) {
    std::fill_n(fields_.slices.extend(count), count, Slice{});
  };
  ++rows_;
  if (row.isnull) {
    add_blanks(field_count_);
    return require_room();
  }
  reader_.read(row.value, "fields", fields_);
  const size_t count = reader_.field_count();
  if (count == 0)
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("fields must have at least one column"));
  if (field_count_ == 0) {
    field_count_ = count;
    require_room();
    // All earlier rows were NULL.
    add_blanks((rows_ - 1) * count);
    if (rows_ > 1)
      std::ranges::swap_ranges(fields_.slices.items().first(count),
                               fields_.slices.items().last(count));
  }
  if (count != field_count_) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("fields has %zu columns in one row, but %zu in another", field_count_, count));
  }
  require_room();
}

void GatheredRows::add_source(NullableDatum source) {
  const Bytes name = source.isnull ? Bytes() : bytes_of(DatumGetTextPP(source.value));
  has_sources_ |= !source.isnull;
  sources_.slices.push_back(Slice(sources_.bytes.size(), source.isnull ? kNone : name.size()));
  sources_.bytes.append(name);
}

void GatheredRows::require_room() {
  constexpr size_t kBytesBetweenChecks = 4 * kMiB;
  const size_t rows = std::max(rows_, expected_rows_);
  const size_t letters = fields_.bytes.size() + sources_.bytes.size();
  const size_t held = letters + rows * (field_count_ + 1) * sizeof(Slice);
  if (held < checked_bytes_ + kBytesBetweenChecks) return;
  checked_bytes_ = held;
  if (rows * field_count_ > kMaxEntries / 2 ||
      letters > 2 * kMaxEntries - 2 * kBytesBetweenChecks) {
    ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
            errmsg("the rows have more than 2 GB of text or 500 million fields"),
            errhint("Take them in parts, or use fewer fields."));
  }
  const size_t needed =
      held + linkage::least_bytes(rows, field_count_, letters, learns_, searches_);
  const size_t limit = engine_memory();
  if (needed <= limit) return;
  ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
          errmsg("%zu rows of %zu fields need more than the %zu MB that %s allows", rows,
                 field_count_, limit / kMiB, engine::kMaxMemory),
          errhint("Raise %s, or take the rows in parts.", engine::kMaxMemory));
}

linkage::Table GatheredRows::table() const {
  linkage::Table table = fields_.table(field_count_);
  if (has_sources_) table.sources = sources_.table(1).texts;
  return table;
}

linkage::ArrayReader run_linkage(SqlCall& call, const engine::Job& job) {
  GrowingArray<std::byte> result;
  call.run<std::byte>(job, [&](std::span<const std::byte> batch) { result.append(batch); });
  return linkage::ArrayReader(result.items());
}

}  // namespace pgk::postgres
