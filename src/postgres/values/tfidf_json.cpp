#include "postgres/values/tfidf_json.h"

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <charconv>
#include <limits>

#include "postgres/values/texts.h"
#include "postgres/values/unicode.h"
#include "runtime/pacer.h"
#include "text/utf8.h"

namespace pgk::postgres {
namespace {

using tfidf::Trigram;
using tfidf::Weight;

constexpr int64 kVersion = 1;
constexpr int64 kHeaviest = std::numeric_limits<Weight>::max();

// As in PostgreSQL's U&'' strings. No folded text has a backslash.
constexpr std::string_view kEscape = "\\+";
constexpr size_t kEscapeDigits = 6;

JsonbValue json_string(std::string_view text) {
  JsonbValue value{.type = jbvString};
  value.val.string = {static_cast<int>(text.size()), const_cast<char*>(text.data())};
  return value;
}

JsonbValue json_number(int64 number) {
  JsonbValue value{.type = jbvNumeric};
  value.val.numeric = int64_to_numeric(number);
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

// Leaves garbage in the current memory context.
void append_letter(char32_t letter, GrowingArray<uint8_t>& key) {
  std::array<uint8_t, kMostUtf8Bytes> bytes{};
  const Bytes utf8(bytes.data(), write_code(letter, bytes.data()));
  const size_t start = key.size();
  if (!is_opaque_byte(letter) && append_from_utf8(utf8, key) &&
      std::ranges::equal(to_utf8(key.items().subspan(start)), utf8))
    return;
  key.shorten(start);
  const char* const escaped = psprintf("%s%06X", kEscape.data(), unsigned{letter});
  key.append({reinterpret_cast<const uint8_t*>(escaped), strlen(escaped)});
}

JsonbValue key_of(Trigram trigram, MemoryContext scratch) {
  MemoryContext caller = MemoryContextSwitchTo(scratch);
  GrowingArray<uint8_t> key;
  for (const char32_t letter : tfidf::letters_of(trigram)) append_letter(letter, key);
  MemoryContextSwitchTo(caller);
  const char* const kept = pnstrdup(reinterpret_cast<char*>(key.items().data()), key.size());
  MemoryContextReset(scratch);
  return json_string(kept);
}

[[noreturn]] void refuse(const char* cause) {
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
          errmsg("model is not a valid TF-IDF model: %s", cause),
          errhint("Make one with learn_tfidf."));
}

// Reads whole numbers within some bounds.
class Between {
 public:
  Between(int64 least, int64 most)
      : least_(NumericGetDatum(int64_to_numeric(least))),
        most_(NumericGetDatum(int64_to_numeric(most))) {}

  std::optional<int64> read(const JsonbValue* value) const {
    if (value == nullptr || value->type != jbvNumeric) return std::nullopt;
    const Datum number = NumericGetDatum(value->val.numeric);
    if (DatumGetBool(DirectFunctionCall2(numeric_lt, number, least_)) ||
        DatumGetBool(DirectFunctionCall2(numeric_gt, number, most_)) ||
        DatumGetInt32(DirectFunctionCall1(numeric_min_scale, number)) != 0)
      return std::nullopt;
    return DatumGetInt64(DirectFunctionCall1(numeric_int8, number));
  }

 private:
  Datum least_;
  Datum most_;
};

// Takes the first off a key that is not empty. 0 if it is no letter.
char32_t take_letter(Bytes& utf8) {
  const std::string_view rest(reinterpret_cast<const char*>(utf8.data()), utf8.size());
  if (!rest.starts_with(kEscape) || rest.size() < kEscape.size() + kEscapeDigits)
    return take_code(utf8);
  const char* const end = rest.data() + kEscape.size() + kEscapeDigits;
  uint32_t code = 0;
  utf8 = utf8.subspan(end - rest.data());
  return std::from_chars(end - kEscapeDigits, end, code, 16).ptr == end && code <= kLastCode ? code
                                                                                             : 0;
}

std::optional<Trigram> trigram_of(const JsonbValue& key) {
  Bytes utf8 = to_utf8({reinterpret_cast<const uint8_t*>(key.val.string.val),
                        static_cast<size_t>(key.val.string.len)});
  tfidf::Letters letters{};
  for (char32_t& letter : letters) {
    if (utf8.empty() || (letter = take_letter(utf8)) == 0) return std::nullopt;
  }
  return utf8.empty() ? std::optional(tfidf::trigram_of(letters)) : std::nullopt;
}

[[noreturn]] void refuse_trigram(const JsonbValue& key, const char* cause) {
  constexpr int kShownBytes = 40;
  const auto& [size, bytes] = key.val.string;
  refuse(psprintf("\"%.*s\" %s", pg_mbcliplen(bytes, size, kShownBytes), bytes, cause));
}

struct Header {
  Weight unseen;
  JsonbContainer* trigrams;
};

Header read_header(Jsonb* model) {
  if (!JB_ROOT_IS_OBJECT(model)) refuse("it is not an object");
  const auto member = [&](std::string_view name) {
    return getKeyJsonValueFromContainer(&model->root, name.data(), static_cast<int>(name.size()),
                                        nullptr);
  };
  const Between counts(0, INT64_MAX);
  const std::optional<int64> version = counts.read(member("version"));
  if (!version) refuse("it has no \"version\"");
  if (version != kVersion)
    refuse(psprintf("its version is " INT64_FORMAT ", which this release does not know", *version));
  if (!counts.read(member("texts"))) refuse("\"texts\" must be a count");
  const std::optional<int64> unseen = Between(1, kHeaviest).read(member("unseen"));
  if (!unseen) refuse("\"unseen\" must be a whole number from 1 to 65535");
  const JsonbValue* const trigrams = member("trigrams");
  if (trigrams == nullptr || trigrams->type != jbvBinary ||
      !JsonContainerIsObject(trigrams->val.binary.data))
    refuse("\"trigrams\" must be an object");
  return {static_cast<Weight>(*unseen), trigrams->val.binary.data};
}

void read_trigrams(JsonbContainer* trigrams, tfidf::WeightTable& table) {
  const Between weights(1, kHeaviest);
  JsonbIterator* iterator = JsonbIteratorInit(trigrams);
  JsonbValue key{};
  JsonbValue value{};
  JsonbIteratorNext(&iterator, &key, true);
  MemoryContext scratch =
      AllocSetContextCreate(CurrentMemoryContext, "tfidf trigram", ALLOCSET_SMALL_SIZES);
  MemoryContextSwitchTo(scratch);
  while (JsonbIteratorNext(&iterator, &key, true) == WJB_KEY) {
    CHECK_FOR_INTERRUPTS();
    JsonbIteratorNext(&iterator, &value, true);
    const std::optional<Trigram> trigram = trigram_of(key);
    const std::optional<int64> weight = weights.read(&value);
    if (!trigram) refuse_trigram(key, "is not a trigram");
    if (!weight) refuse_trigram(key, "must weigh a whole number from 1 to 65535");
    if (!table.add(*trigram, *weight)) refuse_trigram(key, "is there twice");
    MemoryContextReset(scratch);
  }
}

}  // namespace

Datum write_tfidf_model(const tfidf::Census& census) {
  const auto weight_of = [&](uint64_t having) { return tfidf::weight_of(having, census.texts()); };
  const std::span<JsonbPair> trigrams = allocate<JsonbPair>(census.size());
  const std::span<JsonbValue*> numbers = allocate_zeroed<JsonbValue*>(weight_of(0) + 1);
  MemoryContext scratch =
      AllocSetContextCreate(CurrentMemoryContext, "tfidf trigram", ALLOCSET_SMALL_SIZES);
  JsonbPair* next = trigrams.data();
  census.for_each([&](Trigram trigram, uint64_t having) {
    CHECK_FOR_INTERRUPTS();
    const Weight weight = weight_of(having);
    if (numbers[weight] == nullptr) numbers[weight] = create<JsonbValue>(json_number(weight));
    *next++ = {key_of(trigram, scratch), *numbers[weight]};
  });
  MemoryContextDelete(scratch);

  auto members = std::to_array<JsonbPair>(
      {{json_string("version"), json_number(kVersion)},
       {json_string("texts"), json_number(static_cast<int64>(census.texts()))},
       {json_string("unseen"), json_number(weight_of(0))},
       {json_string("trigrams"), json_object(trigrams)}});
  JsonbValue model = json_object(members);
  return PointerGetDatum(JsonbValueToJsonb(&model));
}

tfidf::WeightTable read_tfidf_model(Datum model) {
  MemoryContext caller = CurrentMemoryContext;
  MemoryContext reading = nullptr;
  Header header{};
  call_postgres([&] {
    reading = AllocSetContextCreate(caller, "tfidf model", ALLOCSET_SMALL_SIZES);
    MemoryContextSwitchTo(reading);
    header = read_header(DatumGetJsonbP(model));
  });
  tfidf::WeightTable table(JsonContainerSize(header.trigrams), header.unseen);
  call_postgres([&] {
    read_trigrams(header.trigrams, table);
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(reading);
  });
  return table;
}

}  // namespace pgk::postgres
