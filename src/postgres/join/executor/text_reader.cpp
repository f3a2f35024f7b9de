#include "postgres/join/executor/text_reader.h"

#include "postgres/values/records.h"
#include "postgres/values/row_records.h"
#include "postgres/values/texts.h"
#include "postgres/values/words.h"

namespace pgk::postgres::join {

TextReader::TextReader(const Term& term, const ScanTuple& tuple, size_t longest_bytes)
    : measure_(term.measure()),
      tuple_(tuple),
      option_values_(tuple.compile_each(term.options)),
      for_options_(
          AllocSetContextCreate(CurrentMemoryContext, "fuzzy options", ALLOCSET_SMALL_SIZES)),
      longest_bytes_(longest_bytes) {}

void TextReader::read_options(Datum first_value) {
  const int count = 2 + list_length(option_values_);
  auto* const options = static_cast<FunctionCallInfo>(palloc0(SizeForFunctionCallInfo(count)));
  options->nargs = static_cast<int16>(count);
  const std::span<NullableDatum> given(options->args + 2, count - 2);
  std::ranges::transform(Items<ExprState>(option_values_), given.begin(),
                         [&](ExprState* option) { return tuple_.evaluate(option); });
  size_t field_count = 1;
  if (measure_.takes_records()) {
    field_count = field_count_of_options(options).value_or(Record(first_value).field_count());
    if (field_count == 0) return;  // no record is like it, but the next may be
  } else if (std::ranges::any_of(given, &NullableDatum::isnull)) {
    options_ = Options::kNull;
    return;
  }

  MemoryContextReset(for_options_);
  MemoryContext outer = MemoryContextSwitchTo(for_options_);
  if (measure_.takes_rows) rows_ = create<RowRecords>(given[0].value);
  comparison_ = measure_.takes_rows
                    ? rows_->comparison()
                    : measures::Comparison{measure_.read(options, field_count), server_encoding()};
  MemoryContextSwitchTo(outer);
  options_ = Options::kRead;
  forms_.clear();
  for (size_t field = 0; field < field_count; ++field)
    forms_.push_back(comparison_.measure().spelling(field).form);
}

// False if the search cannot take it.
bool TextReader::add_field(std::optional<Bytes> text, size_t field) {
  const size_t start = bytes_.size();
  if (text && text->size() > longest_bytes_) return false;
  if (text) append_in_form(forms_[field], *text, bytes_);
  fields_.push_back(Slice(start, text ? bytes_.size() - start : kNone));
  return bytes_.size() - start <= std::min<size_t>(longest_bytes_ + 1, kMaxLength);
}

SearchKey TextReader::read(Datum value, uint64_t block) {
  const auto key = [block](bool is_searchable, Bytes text = {},
                           std::span<const Slice> fields = {}) {
    return SearchKey{is_searchable ? RowKind::kSearchable : RowKind::kOdd, text, fields, block};
  };
  if (options_ == Options::kUnread) read_options(value);
  if (options_ != Options::kRead) return key(false);
  if (measure_.takes_rows) {
    const std::optional<Column> record = rows_->read(value);
    return record ? key(true, record->bytes, record->slices) : key(false);
  }
  bytes_.clear();
  fields_.clear();
  if (measure_.takes_records()) {
    Record record(value);
    if (record.dimensions() != 1 || record.field_count() != forms_.size()) return key(false);
    for (size_t field = 0; field < forms_.size(); ++field) {
      if (!add_field(record.next_field(), field)) return key(false);
    }
    return key(true, bytes_.items(), fields_.items());
  }
  const Bytes bytes = bytes_of(DatumGetTextPP(value));
  if (forms_[0] == Form::kAsGiven) return key(bytes.size() <= longest_bytes_, bytes);
  const bool is_searchable = add_field(bytes, 0);
  return key(is_searchable, bytes_.items(), fields_.items());
}

}  // namespace pgk::postgres::join
