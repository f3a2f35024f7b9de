#include "postgres/values/linkage_json.h"

#include "linkage/weights.h"
#include "postgres/support/growing_array.h"
#include "postgres/values/json.h"

namespace pgk::postgres {
namespace {

using linkage::Field;
using linkage::Level;
using linkage::Model;
using linkage::Note;

constexpr int64 kVersion = 1;
constexpr size_t kMostLevels = 1000;  // of a field
constexpr double kHighestCeiling = (record::kNoCeiling - 1) * linkage::kCeilingUnit;

class Object {
 public:
  void add(std::string_view key, JsonbValue value) { pairs_.push_back({json_string(key), value}); }
  void add(JsonbValue key, JsonbValue value) { pairs_.push_back({key, value}); }
  JsonbValue value() const { return json_object(pairs_.items()); }

 private:
  GrowingArray<JsonbPair> pairs_;
};

JsonbValue write_share(double share) {
  return json_number(strtod(psprintf("%.3g", share), nullptr));
}

JsonbValue write_levels(std::span<const Level> levels) {
  GrowingArray<JsonbValue> all;
  for (const Level& level : levels) {
    Object object;
    object.add("at_least", json_number(level.at_least));
    object.add("weight", json_number(level.weight));
    object.add("of_matches", write_share(level.of_matches));
    object.add("of_others", write_share(level.of_others));
    all.push_back(object.value());
  }
  return json_array(all.items());
}

JsonbValue write_field(const Model& model, const Field& field, const char* name) {
  Object common;
  Object trigrams;
  GrowingArray<JsonbValue> placeholders;
  for (const Note& note : model.notes_of(field)) {
    CHECK_FOR_INTERRUPTS();
    const JsonbValue text = json_letters(model.text_of(note));
    if (note.kind == Note::kCommonValue)
      common.add(text, json_number(note.number * linkage::kCeilingUnit));
    if (note.kind == Note::kTrigram) trigrams.add(text, json_integer(note.number));
    if (note.kind == Note::kPlaceholder) placeholders.push_back(text);
  }
  Object object;
  object.add("name", json_string(name));
  object.add("measure", json_string(linkage::kMeasures[field.measure].name));
  object.add("levels", write_levels(model.levels_of(field)));
  object.add("common_values", common.value());
  object.add("placeholders", json_array(placeholders.items()));
  if (field.identifies()) object.add("identifies_from", json_number(field.identifies_from));
  if (field.measure == linkage::kTrigram) {
    object.add("trigrams", trigrams.value());
    object.add("other_trigrams", json_integer(field.unseen_copies));
  }
  return object.value();
}

class Reader {
 public:
  Reader(Model& model, std::vector<std::string>& names) : model_(model), names_(names) {}

  void read(Jsonb* value) {
    if (const char* const fault = fault_of_version(value, kVersion)) refuse(fault);
    JsonbContainer* const root = &value->root;
    JsonbContainer* const fields = array(root, "fields", MaxTupleAttributeNumber);
    const JsonbValue* const is_learnt = member_of(root, "learnt");
    if (is_learnt == nullptr || is_learnt->type != jbvBool)
      refuse("\"learnt\" must be true or false");
    model_.header = {static_cast<uint64>(number(root, "rows", 0, INT64_MAX / 2)),
                     weight(root, "prior", -linkage::kHeaviestWeight, linkage::kHeaviestWeight),
                     weight(root, "if_unidentified", -linkage::kHeaviestWeight, 0),
                     is_learnt->val.boolean};
    for_members(fields, [&](const JsonbValue* /*key*/, const JsonbValue* field) {
      ++field_number_;
      read_field(as_object(field));
    });
  }

 private:
  [[noreturn]] void refuse(const char* cause) const {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("model is not a valid linkage model: %s%s",
                   field_number_ == 0 ? "" : psprintf("in field %d, ", field_number_), cause),
            errhint("Make one with learn_linkage."));
  }

  double number(JsonbContainer* object, const char* name, double least, double most) const {
    const std::optional<double> found = as_number(member_of(object, name), least, most);
    if (!found) refuse(psprintf("\"%s\" must be a number from %g to %g", name, least, most));
    return *found;
  }

  double weight(JsonbContainer* object, const char* name, double least, double most) const {
    return linkage::rounded(number(object, name, least, most), linkage::kFinestWeight);
  }

  JsonbContainer* array(JsonbContainer* object, const char* name, size_t most) const {
    JsonbContainer* const found = as_array(member_of(object, name));
    if (found == nullptr || JsonContainerSize(found) == 0 || JsonContainerSize(found) > most)
      refuse(psprintf("\"%s\" must be an array of 1 to %zu objects", name, most));
    return found;
  }

  void read_field(JsonbContainer* object) {
    if (object == nullptr) refuse("there is no object");
    const std::optional<std::string_view> name = as_string(member_of(object, "name"));
    const std::optional<linkage::Measure> measure =
        find_linkage_measure(member_of(object, "measure"));
    if (!name) refuse("\"name\" must be a string");
    if (!measure) refuse(psprintf("\"measure\" must be %s", linkage_measures()));
    names_.emplace_back(*name);
    Field& field = model_.add_field(*measure);
    for_members(array(object, "levels", kMostLevels),
                [&](const JsonbValue* /*key*/, const JsonbValue* level) {
                  read_level(field, as_object(level));
                });
    if (model_.levels.back().weight < 0) refuse("the last level's weight must not be negative");
    if (member_of(object, "identifies_from") != nullptr)
      field.identifies_from =
          number(object, "identifies_from", field.measure == linkage::kExact ? 1 : 0, 1);

    read_notes(as_object(member_of(object, "common_values")), Note::kCommonValue,
               "\"common_values\" must give texts weights from 0 to 31.5",
               [](const JsonbValue* value) { return as_number(value, 0, kHighestCeiling); });
    read_notes(as_array(member_of(object, "placeholders")), Note::kPlaceholder,
               "\"placeholders\" must be an array of texts",
               [](const JsonbValue* /*value*/) { return std::optional(0); });
    if (field.measure != linkage::kTrigram) return;
    const auto copies = [](const JsonbValue* value) {
      return as_integer(value, 0, linkage::kMostCopies);
    };
    read_notes(as_object(member_of(object, "trigrams")), Note::kTrigram,
               "\"trigrams\" must give texts counts from 0 to 8", copies);
    const std::optional<int64> unseen = copies(member_of(object, "other_trigrams"));
    if (!unseen) refuse("\"other_trigrams\" must be a count from 0 to 8");
    field.unseen_copies = *unseen;
  }

  void read_level(const Field& field, JsonbContainer* object) {
    if (object == nullptr) refuse("a level must be an object");
    const Level level{number(object, "at_least", 0, 1),
                      weight(object, "weight", -linkage::kHeaviestWeight, linkage::kHeaviestWeight),
                      number(object, "of_matches", 0, 1), number(object, "of_others", 0, 1)};
    const bool follows = field.levels.empty() ? level.at_least == 0
                                              : level.at_least > model_.levels.back().at_least &&
                                                    level.weight >= model_.levels.back().weight;
    if (!follows) refuse("the levels must rise from 0, and their weights must not fall");
    if (field.measure == linkage::kExact && level.at_least > 0 && level.at_least < 1)
      refuse("an exact field has levels only at 0 and 1");
    model_.add_level(level);
  }

  void read_notes(JsonbContainer* notes, Note::Kind kind, const char* rule,
                  const auto& read_number) {
    if (notes == nullptr) refuse(rule);
    for_members(notes, [&](const JsonbValue* key, const JsonbValue* value) {
      const std::optional<Bytes> text = as_letters(key != nullptr ? key : value);
      const std::optional<double> found = read_number(value);
      if (!text || !found) refuse(rule);
      model_.add_note(kind, *text,
                      static_cast<uint16_t>(kind == Note::kCommonValue
                                                ? std::round(*found / linkage::kCeilingUnit)
                                                : *found));
    });
  }

  Model& model_;
  std::vector<std::string>& names_;
  int field_number_ = 0;
};

}  // namespace

std::optional<size_t> LinkageModel::misplaced(std::span<const char* const> given) const {
  for (size_t i = 0; i < given.size(); ++i) {
    // ROW() calls its fields f1, f2 and so on.
    const bool is_unnamed = given[i][0] == 'f' && strtoul(given[i] + 1, nullptr, 10) == i + 1;
    if (!is_unnamed && names[i] != given[i] && std::ranges::count(names, given[i]) > 0) return i;
  }
  return std::nullopt;
}

void LinkageModel::require_fields(std::span<const char* const> given, const char* argument) const {
  if (fits(given)) return;
  const size_t place = given.size() == names.size() ? misplaced(given).value_or(0) : 0;
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
          given.size() == names.size()
              ? errmsg("the model's field %zu is \"%s\", but %s has \"%s\" there", place + 1,
                       names[place].c_str(), argument, given[place])
              : errmsg("the model is for %zu fields, but %s has %zu", names.size(), argument,
                       given.size()),
          errhint("Give the fields that it was learnt from, in the same order."));
}

Datum write_linkage_model(const Model& model, std::span<const char* const> names) {
  GrowingArray<JsonbValue> fields;
  for (const Field& field : model.fields)
    fields.push_back(write_field(model, field, names[fields.size()]));
  JsonbValue is_learnt{.type = jbvBool};
  is_learnt.val.boolean = model.header.is_learnt;
  Object object;
  object.add("version", json_integer(kVersion));
  object.add("rows", json_integer(static_cast<int64>(model.header.rows)));
  object.add("learnt", is_learnt);
  object.add("prior", json_number(model.header.prior));
  object.add("if_unidentified", json_number(model.header.if_unidentified));
  object.add("fields", json_array(fields.items()));
  JsonbValue value = object.value();
  return PointerGetDatum(JsonbValueToJsonb(&value));
}

LinkageModel read_linkage_model(Datum value) {
  Model model;
  std::vector<std::string> names;
  call_postgres([&] { Reader(model, names).read(DatumGetJsonbP(value)); });
  return {std::move(model), std::move(names)};
}

std::optional<linkage::Measure> find_linkage_measure(const JsonbValue* name) {
  const auto* const found = std::ranges::find(linkage::kMeasures, as_string(name).value_or(""),
                                              &measures::NamedFormula::name);
  if (found == linkage::kMeasures.end()) return std::nullopt;
  return static_cast<linkage::Measure>(found - linkage::kMeasures.begin());
}

const char* linkage_measures() {
  const char* all = "one of";
  for (const measures::NamedFormula& measure : linkage::kMeasures)
    all = psprintf("%s%s %.*s", all, &measure == linkage::kMeasures.data() ? "" : ",",
                   static_cast<int>(measure.name.size()), measure.name.data());
  return all;
}

}  // namespace pgk::postgres
