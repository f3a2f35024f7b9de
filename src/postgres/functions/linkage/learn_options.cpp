#include "postgres/functions/linkage/learn_options.h"

#include <charconv>

#include "postgres/values/json.h"
#include "postgres/values/linkage_json.h"
#include "postgres/values/options.h"

namespace pgk::postgres {
namespace {

const char* text_of(const JsonbValue* value) {
  Jsonb* const whole = JsonbValueToJsonb(const_cast<JsonbValue*>(value));
  return JsonbToCString(nullptr, &whole->root, 0);
}

// By its name, or by its number from 1, which a key can only spell.
size_t find_field(const JsonbValue* field, std::span<const char* const> names, const char* option) {
  size_t number = as_integer(field, 1, std::ssize(names)).value_or(0);
  if (const std::optional<std::string_view> name = as_string(field)) {
    const auto found = std::ranges::find(names, *name);
    if (found != names.end()) return found - names.begin();
    if (std::from_chars(name->begin(), name->end(), number).ptr != name->end()) number = 0;
  }
  if (number >= 1 && number <= names.size()) return number - 1;
  refuse_option(psprintf("a field of the option \"%s\"", option),
                psprintf("a name, or a number from 1 to %zu", names.size()), text_of(field));
}

void read_identity(const JsonbValue* given, std::span<const char* const> names,
                   std::span<linkage::FieldOptions> fields) {
  if (as_array(given) == nullptr)
    refuse_option("the option \"identity\"", "an array of fields", text_of(given));
  for_members(as_array(given), [&](const JsonbValue* /*key*/, const JsonbValue* field) {
    fields[find_field(field, names, "identity")].identifies = 1;
  });
}

void read_measures(const JsonbValue* given, std::span<const char* const> names,
                   std::span<linkage::FieldOptions> fields) {
  JsonbContainer* const list = as_array(given);
  if (list != nullptr ? JsonContainerSize(list) != names.size() : as_object(given) == nullptr)
    refuse_option("the option \"measures\"", "an object, or an array with an entry for each field",
                  text_of(given));
  size_t next = 0;
  for_members(given->val.binary.data, [&](const JsonbValue* key, const JsonbValue* name) {
    const size_t field = key != nullptr ? find_field(key, names, "measures") : next++;
    if (name->type == jbvNull) return;
    const std::optional<linkage::Measure> measure = find_linkage_measure(name);
    if (!measure) refuse_option("a measure", linkage_measures(), text_of(name));
    if (fields[field].measure != kNone)
      refuse_option("a field of the option \"measures\"", "there once", text_of(key));
    fields[field].measure = *measure;
  });
}

}  // namespace

std::span<const linkage::FieldOptions> read_learn_options(Jsonb* options,
                                                          std::span<const char* const> names) {
  if (!JB_ROOT_IS_OBJECT(options))
    refuse_option("options", "an object", JsonbToCString(nullptr, &options->root, 0));
  const std::span<linkage::FieldOptions> fields = allocate<linkage::FieldOptions>(names.size());
  std::ranges::fill(fields, linkage::FieldOptions());
  for_members(&options->root, [&](const JsonbValue* key, const JsonbValue* value) {
    if (as_string(key) == "identity") return read_identity(value, names, fields);
    if (as_string(key) == "measures") return read_measures(value, names, fields);
    refuse_option("an option", "\"identity\" or \"measures\"", text_of(key));
  });
  return fields;
}

}  // namespace pgk::postgres
