#include "postgres/join/executor/text_reader.h"

#include "postgres/values/records.h"
#include "postgres/values/row_records.h"
#include "postgres/values/texts.h"
#include "postgres/values/words.h"

namespace pgk::postgres::join {

namespace {

bool has_null_option(FunctionCallInfo call) {
  return std::any_of(call->args + 2, call->args + call->nargs,
                     [](NullableDatum option) { return option.isnull; });
}

SearchKey key_if(bool is_searchable, Bytes text = {}, std::span<const Slice> fields = {}) {
  return {is_searchable ? RowKind::kSearchable : RowKind::kOdd, text, fields};
}

}  // namespace

TextReader::TextReader(const SearchPlan& search, const ScanTuple& tuple, size_t longest_bytes)
    : terms_(search.terms),
      measure_(terms_.empty() ? nullptr : &terms_[0].measure()),
      tuple_(tuple),
      bound_(search.bound.steps == NIL ? nullptr : create<BoundReader>(search.bound, tuple)),
      for_options_(
          AllocSetContextCreate(CurrentMemoryContext, "fuzzy options", ALLOCSET_SMALL_SIZES)),
      longest_bytes_(longest_bytes) {
  for (const Term& term : terms_) {
    option_values_ = lappend(option_values_, tuple.compile_each(term.options));
    longest_bytes_ = std::min(longest_bytes_, score_function(term.function).longest_text);
  }
}

FunctionCallInfo TextReader::evaluate_options(size_t term) const {
  List* const compiled = Items<List>(option_values_)[term];
  const Items<ExprState> options(compiled);
  const size_t count = 2 + options.size();
  auto* const call = static_cast<FunctionCallInfo>(palloc0(SizeForFunctionCallInfo(count)));
  call->nargs = static_cast<int16>(count);
  std::ranges::transform(options, call->args + 2,
                         [&](ExprState* option) { return tuple_.evaluate(option); });
  return call;
}

void TextReader::set_comparison(const measures::Comparison& comparison, size_t field_count) {
  comparison_ = comparison;
  options_ = Options::kRead;
  forms_.clear();
  for (size_t field = 0; field < field_count; ++field)
    forms_.push_back(comparison_.measure().spelling(field).form);
}

void TextReader::read_options(Datum first_value) {
  FunctionCallInfo options = evaluate_options(0);
  size_t field_count = 1;
  if (measure_->takes_records()) {
    field_count = field_count_of_options(options).value_or(Record(first_value).field_count());
    if (field_count == 0) return;  // no record is like it, but the next may be
  } else if (has_null_option(options)) {
    options_ = Options::kUnsearchable;
    return;
  }

  MemoryContextReset(for_options_);
  MemoryContext outer = MemoryContextSwitchTo(for_options_);
  if (measure_->takes_rows) rows_ = create<RowRecords>(options->args[2].value);
  set_comparison(measure_->takes_rows ? rows_->comparison()
                                      : measures::Comparison{measure_->read(options, field_count),
                                                             server_encoding()},
                 field_count);
  MemoryContextSwitchTo(outer);
}

void TextReader::read_options_of_sum() {
  options_ = Options::kUnsearchable;
  const std::span formulas = allocate<measures::Formula>(terms_.size());
  for (size_t i = 0; i < terms_.size(); ++i) {
    FunctionCallInfo options = evaluate_options(i);
    if (has_null_option(options)) return;
    std::construct_at(&formulas[i], terms_[i].measure().read_formula(options));
  }
  bound_->read(Step::kFixed);
  if (const std::optional<record::Rules> rules = bound_->bound().sum()->make_rules(formulas))
    set_comparison({record::Measure(*rules), server_encoding()}, terms_.size());
}

// False if the search cannot take it.
bool TextReader::add_field(std::optional<Bytes> text, size_t field) {
  const size_t start = bytes_.size();
  if (text && text->size() > longest_bytes_) return false;
  if (text) append_in_form(forms_[field], *text, bytes_);
  fields_.push_back(Slice(start, text ? bytes_.size() - start : kNone));
  return bytes_.size() - start <= std::min<size_t>(longest_bytes_ + 1, kMaxLength);
}

SearchKey TextReader::read_one(Datum value) {
  if (options_ == Options::kUnread) read_options(value);
  if (options_ != Options::kRead) return key_if(false);
  if (measure_->takes_rows) {
    const std::optional<Column> record = rows_->read(value);
    return record ? key_if(true, record->bytes, record->slices) : key_if(false);
  }
  if (measure_->takes_records()) {
    Record record(value);
    if (record.dimensions() != 1 || record.field_count() != forms_.size()) return key_if(false);
    for (size_t field = 0; field < forms_.size(); ++field) {
      if (!add_field(record.next_field(), field)) return key_if(false);
    }
    return key_if(true, bytes_.items(), fields_.items());
  }
  const Bytes bytes = bytes_of(DatumGetTextPP(value));
  if (forms_[0] == Form::kAsGiven) return key_if(bytes.size() <= longest_bytes_, bytes);
  const bool is_searchable = add_field(bytes, 0);
  return key_if(is_searchable, bytes_.items(), fields_.items());
}

SearchKey TextReader::read_fields(std::span<const NullableDatum> values) {
  if (options_ == Options::kUnread) read_options_of_sum();
  if (options_ != Options::kRead) return key_if(false);
  for (size_t field = 0; field < values.size(); ++field) {
    const NullableDatum value = values[field];
    if (value.isnull && bound_->bound().sum()->is_strict(field)) return {RowKind::kNull};
    if (!add_field(
            value.isnull ? std::nullopt : std::optional(bytes_of(DatumGetTextPP(value.value))),
            field))
      return key_if(false);
  }
  return key_if(true, bytes_.items(), fields_.items());
}

SearchKey TextReader::read(std::span<const NullableDatum> values, uint64_t block) {
  bytes_.clear();
  fields_.clear();
  SearchKey key = values.size() > 1  ? read_fields(values)
                  : values[0].isnull ? SearchKey{RowKind::kNull}
                                     : read_one(values[0].value);
  key.block = block;
  return key;
}

}  // namespace pgk::postgres::join
