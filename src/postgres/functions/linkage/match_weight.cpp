// The functions that weigh one pair of rows by a model, or show the model.
#include "linkage/weights.h"
#include "postgres/functions/call_state.h"
#include "postgres/functions/model_argument.h"
#include "postgres/values/linkage_json.h"
#include "postgres/values/row_records.h"
#include "postgres/values/rows.h"

namespace pgk::postgres {
namespace {

constexpr NullableDatum kNull{0, true};

class Pair {
 public:
  // Both last until the next call.
  std::pair<const LinkageModel&, linkage::Table> read(FunctionCallInfo fcinfo) {
    const LinkageModel& model = model_argument(fcinfo, *cache_);
    texts_.clear();
    for (const int argument : {0, 1}) {
      const char* const name = argument == 0 ? "a" : "b";
      readers_[argument].read(PG_GETARG_DATUM(argument), name, texts_);
      model.require_fields(readers_[argument].names(), name);
    }
    return {model, texts_.table(model.names.size())};
  }

 private:
  LinkageCache* cache_ = LinkageCache::create_in(CurrentMemoryContext);
  std::array<FieldReader, 2> readers_;
  FieldTexts texts_;
};

double weight_of_pair(FunctionCallInfo fcinfo) {
  const auto pair = state_of_call<Pair>(fcinfo).read(fcinfo);
  return call_cpp([&] { return row_scorer().weight(*pair.first.rubric, pair.second); });
}

NullableDatum sql_text(std::string_view text) {
  return present(
      PointerGetDatum(cstring_to_text_with_len(text.data(), static_cast<int>(text.size()))));
}
NullableDatum sql_number(double number) { return present(Float8GetDatum(number)); }
NullableDatum measure_of(const linkage::Field& field) {
  return sql_text(linkage::kMeasures[field.measure].name);
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_match_weight) { PG_RETURN_FLOAT8(weight_of_pair(fcinfo)); }

PGK_SQL_FUNCTION(pg_kernels_match_probability) {
  PG_RETURN_FLOAT8(linkage::probability_of(weight_of_pair(fcinfo)));
}

PGK_SQL_FUNCTION(pg_kernels_explain_match) {
  const auto pair = state_of_call<Pair>(fcinfo).read(fcinfo);
  const LinkageModel& stored = pair.first;
  Rows rows(fcinfo);
  const auto parts =
      call_cpp([&] { return row_scorer().parts(stored.model, *stored.rubric, pair.second); });
  const record::Extras& extras = stored.rubric->rules.extras;
  rows.add({sql_text("prior"), kNull, kNull, sql_number(extras.prior)});
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::optional<double> similarity = parts[i].similarity;
    rows.add({sql_text(stored.names[i]), measure_of(stored.model.fields[i]),
              similarity ? sql_number(*similarity) : kNull, sql_number(parts[i].weight)});
  }
  if (extras.if_unidentified < 0 &&
      std::ranges::none_of(parts, &linkage::RowScorer::Part::identifies))
    rows.add({sql_text("unidentified"), kNull, kNull, sql_number(extras.if_unidentified)});
  return Datum{0};
}

PGK_SQL_FUNCTION(pg_kernels_explain_linkage) {
  const LinkageModel& stored =
      LinkageCache::create_in(CurrentMemoryContext)->read(PG_GETARG_DATUM(0));
  Rows rows(fcinfo);
  for (size_t i = 0; i < stored.names.size(); ++i) {
    const linkage::Field& field = stored.model.fields[i];
    for (const linkage::Level& level : stored.model.levels_of(field)) {
      rows.add({sql_text(stored.names[i]), measure_of(field), sql_number(level.at_least),
                sql_number(level.weight), sql_number(level.of_matches), sql_number(level.of_others),
                present(BoolGetDatum(level.at_least >= field.identifies_from))});
    }
  }
  return Datum{0};
}

}  // namespace pgk::postgres
