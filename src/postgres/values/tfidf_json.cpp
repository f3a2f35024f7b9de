#include "postgres/values/tfidf_json.h"

#include <limits>

#include "postgres/values/json.h"
#include "text/utf8.h"

namespace pgk::postgres {
namespace {

using tfidf::Trigram;
using tfidf::Weight;

constexpr int64 kVersion = 1;
constexpr int64 kHeaviest = std::numeric_limits<Weight>::max();

JsonbValue key_of(Trigram trigram) {
  std::array<uint8_t, 3 * kMostUtf8Bytes> utf8{};
  uint8_t* end = utf8.data();
  for (const char32_t letter : tfidf::letters_of(trigram)) end = write_code(letter, end);
  return json_letters({utf8.data(), end});
}

[[noreturn]] void refuse(const char* cause) {
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
          errmsg("model is not a valid TF-IDF model: %s", cause),
          errhint("Make one with learn_tfidf."));
}

std::optional<Trigram> trigram_of(const JsonbValue* key) {
  Bytes utf8 = as_letters(key).value_or(Bytes());
  tfidf::Letters letters{};
  for (char32_t& letter : letters) {
    if (utf8.empty()) return std::nullopt;
    letter = take_code(utf8);
  }
  return utf8.empty() ? std::optional(tfidf::trigram_of(letters)) : std::nullopt;
}

struct Header {
  Weight unseen;
  JsonbContainer* trigrams;
};

Header read_header(Jsonb* model) {
  if (const char* const fault = fault_of_version(model, kVersion)) refuse(fault);
  const auto member = [&](std::string_view name) { return member_of(&model->root, name); };
  if (!as_integer(member("texts"), 0, INT64_MAX)) refuse("\"texts\" must be a count");
  const std::optional<int64> unseen = as_integer(member("unseen"), 1, kHeaviest);
  if (!unseen) refuse("\"unseen\" must be a whole number from 1 to 65535");
  JsonbContainer* const trigrams = as_object(member("trigrams"));
  if (trigrams == nullptr) refuse("\"trigrams\" must be an object");
  return {static_cast<Weight>(*unseen), trigrams};
}

void read_trigrams(JsonbContainer* trigrams, tfidf::WeightTable& table) {
  for_members(trigrams, [&](const JsonbValue* key, const JsonbValue* value) {
    const std::optional<Trigram> trigram = trigram_of(key);
    const std::optional<int64> weight = as_integer(value, 1, kHeaviest);
    const char* const fault = !trigram  ? "is not a trigram"
                              : !weight ? "must weigh a whole number from 1 to 65535"
                              : !table.add(*trigram, *weight) ? "is there twice"
                                                              : nullptr;
    if (fault != nullptr)
      refuse(psprintf("%s %s", quoted_start(as_string(key).value_or("")), fault));
  });
}

}  // namespace

Datum write_tfidf_model(const tfidf::Census& census) {
  const auto weight_of = [&](uint64_t having) { return tfidf::weight_of(having, census.texts()); };
  const std::span<JsonbPair> trigrams = allocate<JsonbPair>(census.size());
  const std::span<JsonbValue*> numbers = allocate_zeroed<JsonbValue*>(weight_of(0) + 1);
  JsonbPair* next = trigrams.data();
  census.for_each([&](Trigram trigram, uint64_t having) {
    CHECK_FOR_INTERRUPTS();
    const Weight weight = weight_of(having);
    if (numbers[weight] == nullptr) numbers[weight] = create<JsonbValue>(json_integer(weight));
    *next++ = {key_of(trigram), *numbers[weight]};
  });

  auto members = std::to_array<JsonbPair>(
      {{json_string("version"), json_integer(kVersion)},
       {json_string("texts"), json_integer(static_cast<int64>(census.texts()))},
       {json_string("unseen"), json_integer(weight_of(0))},
       {json_string("trigrams"), json_object(trigrams)}});
  JsonbValue model = json_object(members);
  return PointerGetDatum(JsonbValueToJsonb(&model));
}

tfidf::WeightTable read_tfidf_model(Datum model) {
  Header header{};
  call_postgres([&] { header = read_header(DatumGetJsonbP(model)); });
  tfidf::WeightTable table(JsonContainerSize(header.trigrams), header.unseen);
  call_postgres([&] { read_trigrams(header.trigrams, table); });
  return table;
}

}  // namespace pgk::postgres
