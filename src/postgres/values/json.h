// Writes and reads the jsonb of models.
#pragma once

#include <optional>
#include <string_view>

#include "postgres/support/border.h"
#include "runtime/column.h"

namespace pgk::postgres {

// These keep what they are given. The string is in the server's encoding.
JsonbValue json_string(std::string_view text);
JsonbValue json_array(std::span<JsonbValue> elements);
// No two keys may be equal.
JsonbValue json_object(std::span<JsonbPair> pairs);

JsonbValue json_integer(int64 number);
JsonbValue json_number(double number);
// Of folded text in UTF-8. A letter that the server's encoding lacks is written as \+0003BC.
JsonbValue json_letters(Bytes utf8);

// Each of these gives nothing for a value of another kind, or for none.
std::optional<std::string_view> as_string(const JsonbValue* value);
std::optional<Bytes> as_letters(const JsonbValue* value);
std::optional<double> as_number(const JsonbValue* value, double least, double most);
std::optional<int64> as_integer(const JsonbValue* value, int64 least, int64 most);
JsonbContainer* as_object(const JsonbValue* value);
JsonbContainer* as_array(const JsonbValue* value);

JsonbValue* member_of(JsonbContainer* object, std::string_view name);
// Calls use(key, value) for an object, or with no key for an array. What it allocates is freed.
void for_members(JsonbContainer* container, Callback<const JsonbValue*, const JsonbValue*> use);

// Why this release cannot read a model, as far as its version tells; or null.
const char* fault_of_version(Jsonb* model, int64 known);

// The start of a string, quoted for a message.
const char* quoted_start(std::string_view text);

}  // namespace pgk::postgres
