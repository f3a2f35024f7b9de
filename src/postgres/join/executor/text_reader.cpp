#include "postgres/join/executor/text_reader.h"

#include "postgres/values/records.h"
#include "postgres/values/texts.h"
#include "postgres/values/words.h"

namespace pgk::postgres::join {

void TextReader::read_options(Datum first_value) {
  const Family family = scoring_.function().family;
  FunctionCallInfo options = scoring_.evaluate_options();
  size_t field_count = 1;
  if (family == Family::kRecord) {
    field_count = field_count_of_options(options).value_or(Record(first_value).field_count());
    if (field_count == 0) return;  // no record is like it, but the next may be
  }
  options_ = Options::kNull;
  const std::span<const NullableDatum> given(options->args, options->nargs);
  if (family != Family::kRecord && std::ranges::any_of(given, &NullableDatum::isnull)) return;

  options_ = Options::kRead;
  comparison_ = {measure_of(family, options, field_count), server_encoding()};
  if (auto* const record = std::get_if<record::Measure>(&comparison_.choice)) {
    rules_.clear();
    rules_.append(record->rules.fields);
    record->rules.fields = rules_.items();
  }
  is_in_words_.clear();
  for (size_t field = 0; field < field_count; ++field)
    is_in_words_.push_back(comparison_.measure().speller(field) == trigram::spell);
}

// False if the search cannot take it.
bool TextReader::add_field(std::optional<Bytes> text, size_t field) {
  const size_t start = bytes_.size();
  if (text && text->size() > longest_bytes_) return false;
  if (text && is_in_words_[field]) {
    append_words(*text, bytes_);
  } else if (text) {
    bytes_.append(*text);
  }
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
  bytes_.clear();
  fields_.clear();
  if (scoring_.function().family == Family::kRecord) {
    Record record(value);
    if (record.dimensions() != 1 || record.field_count() != is_in_words_.size()) return key(false);
    for (size_t field = 0; field < is_in_words_.size(); ++field) {
      if (!add_field(record.next_field(), field)) return key(false);
    }
    return key(true, bytes_.items(), fields_.items());
  }
  const Bytes bytes = bytes_of(DatumGetTextPP(value));
  if (!is_in_words_[0]) return key(bytes.size() <= longest_bytes_, bytes);
  const bool is_searchable = add_field(bytes, 0);
  return key(is_searchable, bytes_.items(), fields_.items());
}

}  // namespace pgk::postgres::join
