#include "postgres/values/records.h"

#include <cmath>
#include <memory>

#include "postgres/values/options.h"
#include "postgres/values/texts.h"

namespace pgk::postgres {
namespace {

using measures::kNamedFormulas;
using measures::NamedFormula;

enum Argument { kMeasures = 2, kWeights, kFloors, kMissing };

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

const NamedFormula* find_measure(const void* stored) {
  const auto* const found = std::ranges::find(kNamedFormulas, view_of(stored), &NamedFormula::name);
  return found == kNamedFormulas.end() ? nullptr : found;
}

void set_measure(const MeanOfFields& mean, size_t field, const NamedFormula& measure) {
  mean.fields[field].formula = measure.formula;
  mean.pieces[field].from = std::max(mean.pieces[field].from, measure.floor);
}

bool is_share(double number) { return number >= 0 && number <= 1; }

const NamedFormula& measure_named(const char* stored) {
  if (const NamedFormula* const found = stored == nullptr ? nullptr : find_measure(stored))
    return *found;
  const char* allowed = "";
  for (const NamedFormula& named : kNamedFormulas) {
    const char* const before = *allowed == '\0'                   ? ""
                               : &named == &kNamedFormulas.back() ? " or "
                                                                  : ", ";
    allowed = psprintf("%s%s'%.*s'", allowed, before, static_cast<int>(named.name.size()),
                       named.name.data());
  }
  refuse_option("measures", allowed,
                stored == nullptr
                    ? "NULL"
                    : quote_literal_cstr(TextDatumGetCString(PointerGetDatum(stored))));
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

MeanOfFields::MeanOfFields(size_t field_count, const measures::Formula& formula)
    : fields(allocate<record::FieldRule>(field_count)),
      pieces(allocate<record::Piece>(field_count)) {
  std::ranges::uninitialized_fill(fields, record::FieldRule{formula});
  std::ranges::uninitialized_fill(pieces, record::Piece());
}

void MeanOfFields::read_weights(const Array& weights, const char* texts_name) const {
  weights.require_dimensions(1);
  double total = 0;
  read_numbers(
      weights, "positive", [](double weight) { return weight > 0; },
      [&](size_t i, double weight) {
        total += weight;
        if (i < pieces.size()) pieces[i].slope = weight;
      });
  if (!std::isfinite(total)) refuse_option("the sum of weights", "finite", "Infinity");
  require_one_each(weights, pieces.size(), texts_name);
}

record::Rules read_rules(FunctionCallInfo call, size_t field_count) {
  const MeanOfFields mean(field_count);
  mean.read_weights(Array(call, kWeights, "weights", FLOAT8OID), "a");

  const Array floors(call, kFloors, "floors", FLOAT8OID);
  require_one_each(floors, field_count, "a");
  read_numbers(floors, "from 0 to 1", is_share,
               [&](size_t i, double floor) { mean.pieces[i].from = floor; });

  const Array measures(call, kMeasures, "measures", TEXTOID);
  require_one_each(measures, field_count, "a");
  measures.for_each(
      [&](size_t i, const char* stored) { set_measure(mean, i, measure_named(stored)); });
  return mean.rules(float_option(call->args[kMissing], "missing", 0, 1));
}

record::Rules guess_rules(FunctionCallInfo call, size_t field_count) {
  const MeanOfFields mean(field_count);
  const auto for_entries = [&](Argument argument, Oid type, const auto& use) {
    const Array option(call, argument, "option", type);
    option.for_each([&](size_t i, const char* stored) {
      if (i < field_count && stored != nullptr) use(i, option.type.fetch(stored));
    });
  };
  const double heaviest = DBL_MAX / 2 / static_cast<double>(field_count);
  for_entries(kWeights, FLOAT8OID, [&](size_t i, Datum weight) {
    if (DatumGetFloat8(weight) > 0)
      mean.pieces[i].slope = std::min(DatumGetFloat8(weight), heaviest);
  });
  for_entries(kFloors, FLOAT8OID, [&](size_t i, Datum floor) {
    if (is_share(DatumGetFloat8(floor))) mean.pieces[i].from = DatumGetFloat8(floor);
  });
  for_entries(kMeasures, TEXTOID, [&](size_t i, Datum name) {
    if (const NamedFormula* const measure = find_measure(DatumGetPointer(name)))
      set_measure(mean, i, *measure);
  });
  const NullableDatum missing = call->args[kMissing];
  const bool is_known = !missing.isnull && is_share(DatumGetFloat8(missing.value));
  return mean.rules(is_known ? DatumGetFloat8(missing.value) : 0);
}

std::optional<size_t> field_count_of_options(FunctionCallInfo call) {
  for (const Argument option : {kMeasures, kWeights, kFloors}) {
    if (!call->args[option].isnull) return Record(call->args[option].value).field_count();
  }
  return std::nullopt;
}

}  // namespace pgk::postgres
