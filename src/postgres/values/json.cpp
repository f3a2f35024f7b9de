#include "postgres/values/json.h"

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <charconv>

#include "postgres/values/unicode.h"
#include "runtime/pacer.h"
#include "text/utf8.h"

namespace pgk::postgres {
namespace {

// As in PostgreSQL's U&'' strings. No folded text has a backslash.
constexpr std::string_view kEscape = "\\+";
constexpr size_t kEscapeDigits = 6;

std::string_view chars_of(Bytes text) {
  return {reinterpret_cast<const char*>(text.data()), text.size()};
}
Bytes bytes_in(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

void append_letter(Bytes utf8, char32_t letter, GrowingArray<uint8_t>& out) {
  const size_t start = out.size();
  if (!is_opaque_byte(letter) && append_from_utf8(utf8, out) &&
      std::ranges::equal(to_utf8(out.items().subspan(start)), utf8))
    return;
  out.shorten(start);
  out.append(bytes_in(
      psprintf("%.*s%06X", static_cast<int>(kEscape.size()), kEscape.data(), unsigned{letter})));
}

// Takes the first off a text that is not empty. 0 if it is no letter.
char32_t take_letter(Bytes& utf8) {
  const std::string_view rest = chars_of(utf8);
  if (!rest.starts_with(kEscape) || rest.size() < kEscape.size() + kEscapeDigits)
    return take_code(utf8);
  const char* const end = rest.data() + kEscape.size() + kEscapeDigits;
  uint32_t code = 0;
  utf8 = utf8.subspan(end - rest.data());
  return std::from_chars(end - kEscapeDigits, end, code, 16).ptr == end && code <= kLastCode ? code
                                                                                             : 0;
}

JsonbValue json_numeric(Numeric number) {
  JsonbValue value{.type = jbvNumeric};
  value.val.numeric = number;
  return value;
}

JsonbContainer* as_container(const JsonbValue* value, uint32 kind) {
  const bool is_it =
      value != nullptr && value->type == jbvBinary && (value->val.binary.data->header & kind) != 0;
  return is_it ? value->val.binary.data : nullptr;
}

}  // namespace

JsonbValue json_string(std::string_view text) {
  JsonbValue value{.type = jbvString};
  value.val.string = {static_cast<int>(text.size()), const_cast<char*>(text.data())};
  return value;
}

JsonbValue json_array(std::span<JsonbValue> elements) {
  JsonbValue value{.type = jbvArray};
  value.val.array = {static_cast<int>(elements.size()), elements.data(), false};
  return value;
}

// In jsonb's own order of keys. Its builder would sort them with no check for a cancel.
JsonbValue json_object(std::span<JsonbPair> pairs) {
  call_cpp([&] {
    Pacer pacer(check_for_interrupts);
    boost::sort::pdqsort(pairs.begin(), pairs.end(), [&](const JsonbPair& a, const JsonbPair& b) {
      pacer.spend(4);
      const auto& [size, bytes] = a.key.val.string;
      const auto& [other_size, other_bytes] = b.key.val.string;
      return size != other_size ? size < other_size : memcmp(bytes, other_bytes, size) < 0;
    });
  });
  JsonbValue value{.type = jbvObject};
  value.val.object.nPairs = static_cast<int>(pairs.size());
  value.val.object.pairs = pairs.data();
  return value;
}

JsonbValue json_integer(int64 number) { return json_numeric(int64_to_numeric(number)); }

JsonbValue json_number(double number) {
  return json_numeric(DatumGetNumeric(DirectFunctionCall1(float8_numeric, Float8GetDatum(number))));
}

JsonbValue json_letters(Bytes utf8) {
  MemoryContext caller = CurrentMemoryContext;
  MemoryContext scratch = AllocSetContextCreate(caller, "json letters", ALLOCSET_SMALL_SIZES);
  MemoryContextSwitchTo(scratch);
  GrowingArray<uint8_t> written;
  while (!utf8.empty()) {
    const Bytes before = utf8;
    const char32_t letter = take_code(utf8);
    append_letter(before.first(before.size() - utf8.size()), letter, written);
  }
  MemoryContextSwitchTo(caller);
  const std::string_view chars = chars_of(written.items());
  const char* const kept = pnstrdup(chars.data(), chars.size());
  MemoryContextDelete(scratch);
  return json_string(kept);
}

std::optional<std::string_view> as_string(const JsonbValue* value) {
  if (value == nullptr || value->type != jbvString) return std::nullopt;
  return std::string_view(value->val.string.val, value->val.string.len);
}

std::optional<Bytes> as_letters(const JsonbValue* value) {
  const std::optional<std::string_view> text = as_string(value);
  if (!text) return std::nullopt;
  Bytes utf8 = to_utf8(bytes_in(*text));
  uint8_t* const start = allocate<uint8_t>(kMostUtf8Bytes * utf8.size()).data();
  uint8_t* end = start;
  while (!utf8.empty()) {
    const char32_t letter = take_letter(utf8);
    if (letter == 0) return std::nullopt;
    end = write_code(letter, end);
  }
  return Bytes(start, end);
}

std::optional<double> as_number(const JsonbValue* value, double least, double most) {
  if (value == nullptr || value->type != jbvNumeric) return std::nullopt;
  const double number = DatumGetFloat8(
      DirectFunctionCall1(numeric_float8_no_overflow, NumericGetDatum(value->val.numeric)));
  return number >= least && number <= most ? std::optional(number) : std::nullopt;
}

std::optional<int64> as_integer(const JsonbValue* value, int64 least, int64 most) {
  constexpr double kExact = 0x1p53;
  const std::optional<double> number =
      as_number(value, static_cast<double>(least), std::min(static_cast<double>(most), kExact));
  if (!number || DatumGetInt32(DirectFunctionCall1(numeric_min_scale,
                                                   NumericGetDatum(value->val.numeric))) != 0)
    return std::nullopt;
  return static_cast<int64>(*number);
}

JsonbContainer* as_object(const JsonbValue* value) { return as_container(value, JB_FOBJECT); }
JsonbContainer* as_array(const JsonbValue* value) { return as_container(value, JB_FARRAY); }

JsonbValue* member_of(JsonbContainer* object, std::string_view name) {
  return getKeyJsonValueFromContainer(object, name.data(), static_cast<int>(name.size()), nullptr);
}

void for_members(JsonbContainer* container, Callback<const JsonbValue*, const JsonbValue*> use) {
  JsonbIterator* iterator = JsonbIteratorInit(container);
  JsonbValue key{};
  JsonbValue value{};
  JsonbIteratorNext(&iterator, &key, true);
  MemoryContext scratch =
      AllocSetContextCreate(CurrentMemoryContext, "json member", ALLOCSET_SMALL_SIZES);
  MemoryContext caller = MemoryContextSwitchTo(scratch);
  const bool has_keys = JsonContainerIsObject(container);
  for (uint32 i = 0; i < JsonContainerSize(container); ++i) {
    CHECK_FOR_INTERRUPTS();
    if (has_keys) JsonbIteratorNext(&iterator, &key, true);
    JsonbIteratorNext(&iterator, &value, true);
    use(has_keys ? &key : nullptr, &value);
    MemoryContextReset(scratch);
  }
  MemoryContextSwitchTo(caller);
  MemoryContextDelete(scratch);
}

const char* fault_of_version(Jsonb* model, int64 known) {
  if (!JB_ROOT_IS_OBJECT(model)) return "it is not an object";
  const std::optional<int64> version = as_integer(member_of(&model->root, "version"), 0, INT64_MAX);
  if (!version) return "it has no \"version\"";
  return version == known
             ? nullptr
             : psprintf("its version is " INT64_FORMAT ", which this release does not know",
                        *version);
}

const char* quoted_start(std::string_view text) {
  constexpr int kShownBytes = 40;
  text = text.substr(0, pg_mbcliplen(text.data(), static_cast<int>(text.size()), kShownBytes));
  return psprintf("\"%.*s\"", static_cast<int>(text.size()), text.data());
}

}  // namespace pgk::postgres
