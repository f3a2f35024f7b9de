#include "postgres/values/records.h"

#include <array>
#include <cmath>
#include <string_view>

#include "postgres/values/options.h"
#include "postgres/values/texts.h"

namespace pgk::postgres {
namespace {

using record::FieldRule;
using record::Kind;

enum Argument { kMeasures = 2, kWeights, kFloors, kMissing };

struct NamedMeasure {
  std::string_view name;
  Kind kind;
  double least_floor;
};

constexpr std::array<NamedMeasure, 5> kNamedMeasures{{{"jaro_winkler", Kind::kJaroWinkler, 0},
                                                      {"jaro", Kind::kJaro, 0},
                                                      {"edit", Kind::kEdit, 0},
                                                      {"trigram", Kind::kTrigram, 0},
                                                      {"exact", Kind::kEdit, 1}}};

void require_one_each(const Array& option, size_t field_count, const char* texts_name) {
  option.require_dimensions(1);
  if (option.raw == nullptr || option.size == field_count) return;
  ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
          errmsg("%s has %zu entries, but %s has %zu fields", option.name, option.size, texts_name,
                 field_count));
}

// Calls use(index, number) for each, unless it is not is_allowed.
template <class IsAllowed, class Use>
void read_numbers(const Array& option, const char* allowed, const IsAllowed& is_allowed,
                  const Use& use) {
  option.for_each([&](size_t i, const char* stored) {
    if (stored == nullptr) refuse_option(option.name, allowed, "NULL");
    const double number = DatumGetFloat8(option.type.fetch(stored));
    if (!is_allowed(number)) refuse_option(option.name, allowed, float8out_internal(number));
    use(i, number);
  });
}

const NamedMeasure* find_measure(const void* stored) {
  const auto* const found = std::ranges::find(kNamedMeasures, view_of(stored), &NamedMeasure::name);
  return found == kNamedMeasures.end() ? nullptr : found;
}

void set_measure(FieldRule& field, const NamedMeasure& measure) {
  field.kind = measure.kind;
  field.floor = std::max(field.floor, measure.least_floor);
}

bool is_share(double number) { return number >= 0 && number <= 1; }

const NamedMeasure& measure_named(const char* stored) {
  constexpr const char* kAllowed = "'jaro_winkler', 'jaro', 'edit', 'trigram' or 'exact'";
  if (stored == nullptr) refuse_option("measures", kAllowed, "NULL");
  if (const NamedMeasure* const found = find_measure(stored)) return *found;
  const std::string_view name = view_of(stored);
  refuse_option("measures", kAllowed, quote_literal_cstr(pnstrdup(name.data(), name.size())));
}

}  // namespace

Record::Record(Datum array)
    : array_(DatumGetArrayTypeP(array)), next_value_(ARR_DATA_PTR(array_)) {}

std::optional<Bytes> Record::next_field() {
  const size_t field = next_field_++;
  if (ARR_HASNULL(array_) && (ARR_NULLBITMAP(array_)[field / 8] >> field % 8 & 1) == 0)
    return std::nullopt;
  const Bytes text = bytes_of(next_value_);
  next_value_ += INTALIGN(VARSIZE_ANY(next_value_));
  return field_count() > 1 && is_blank(text) ? std::nullopt : std::optional(text);
}

std::span<FieldRule> weighted_fields(const Array& weights, size_t field_count,
                                     const char* texts_name) {
  weights.require_dimensions(1);
  const std::span fields = allocate<FieldRule>(field_count);
  std::ranges::fill(fields, FieldRule());
  double total = 0;
  read_numbers(
      weights, "positive", [](double weight) { return weight > 0; },
      [&](size_t i, double weight) {
        total += weight;
        if (i < field_count) fields[i].weight = weight;
      });
  if (!std::isfinite(total)) refuse_option("the sum of weights", "finite", "Infinity");
  require_one_each(weights, field_count, texts_name);
  return fields;
}

record::Rules read_rules(FunctionCallInfo call, size_t field_count) {
  const std::span fields =
      weighted_fields(Array(call, kWeights, "weights", FLOAT8OID), field_count, "a");

  const Array floors(call, kFloors, "floors", FLOAT8OID);
  require_one_each(floors, field_count, "a");
  read_numbers(floors, "from 0 to 1", is_share,
               [&](size_t i, double floor) { fields[i].floor = floor; });

  const Array measures(call, kMeasures, "measures", TEXTOID);
  require_one_each(measures, field_count, "a");
  measures.for_each(
      [&](size_t i, const char* stored) { set_measure(fields[i], measure_named(stored)); });
  return record::Rules(fields, float_option(call, kMissing, "missing", 0, 1));
}

record::Rules guess_rules(FunctionCallInfo call, size_t field_count) {
  const std::span fields = allocate<FieldRule>(field_count);
  std::ranges::fill(fields, FieldRule());
  const auto for_entries = [&](Argument argument, Oid type, const auto& use) {
    const Array option(call, argument, "option", type);
    option.for_each([&](size_t i, const char* stored) {
      if (i < field_count && stored != nullptr) use(fields[i], option.type.fetch(stored));
    });
  };
  const double heaviest = DBL_MAX / 2 / static_cast<double>(field_count);
  for_entries(kWeights, FLOAT8OID, [&](FieldRule& field, Datum weight) {
    if (DatumGetFloat8(weight) > 0) field.weight = std::min(DatumGetFloat8(weight), heaviest);
  });
  for_entries(kFloors, FLOAT8OID, [](FieldRule& field, Datum floor) {
    if (is_share(DatumGetFloat8(floor))) field.floor = DatumGetFloat8(floor);
  });
  for_entries(kMeasures, TEXTOID, [](FieldRule& field, Datum name) {
    if (const NamedMeasure* const measure = find_measure(DatumGetPointer(name)))
      set_measure(field, *measure);
  });
  const NullableDatum missing = call->args[kMissing];
  const bool is_sound = !missing.isnull && is_share(DatumGetFloat8(missing.value));
  return record::Rules(fields, is_sound ? DatumGetFloat8(missing.value) : 0);
}

std::optional<size_t> field_count_of_options(FunctionCallInfo call) {
  for (const Argument option : {kMeasures, kWeights, kFloors}) {
    if (!call->args[option].isnull) return Record(call->args[option].value).field_count();
  }
  return std::nullopt;
}

}  // namespace pgk::postgres
