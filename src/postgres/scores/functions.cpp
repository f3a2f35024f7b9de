#include "postgres/scores/functions.h"

#include <array>
#include <cmath>

#include "linkage/weights.h"
#include "postgres/support/versions.h"
#include "postgres/values/options.h"
#include "postgres/values/records.h"
#include "postgres/values/texts.h"
#include "postgres/values/tfidf_json.h"

namespace pgk::postgres {
namespace {

constexpr MeasureReader kJaroWinkler{jaro_winkler::Formula{}};
constexpr MeasureReader kJaroWinklerWithOptions{
    jaro_winkler::Formula{},
    [](FunctionCallInfo options) { return measures::Formula(read_jaro_winkler(options)); }};
constexpr MeasureReader kJaro{jaro_winkler::Formula{.prefix_weight = 0}};
constexpr MeasureReader kEditDistance{edit::Formula{}};
constexpr MeasureReader kOsaDistance{edit::Formula{.swaps = true}};
constexpr MeasureReader kOsaSimilarity{edit::Formula{.is_similarity = true, .swaps = true}};
constexpr MeasureReader kEditSimilarity{edit::Formula{.is_similarity = true}};
constexpr MeasureReader kTrigram{trigram::Formula{}};
constexpr MeasureReader kRecord{};

constexpr trigram::Formula kOfQuery{.counts_target = false};
constexpr trigram::Formula kOfTarget{.counts_query = false};
constexpr MeasureReader kHasWord{.formula = kOfTarget, .stretch = trigram::Stretch::kAnywhere};
constexpr MeasureReader kHasStrictWord{.formula = kOfTarget, .stretch = trigram::Stretch::kAtWords};
constexpr MeasureReader kWord{
    .formula = kOfQuery, .stretch = kHasWord.stretch, .mirrored = &kHasWord};
constexpr MeasureReader kStrictWord{
    .formula = kOfQuery, .stretch = kHasStrictWord.stretch, .mirrored = &kHasStrictWord};

measures::AnyMeasure read_tfidf(FunctionCallInfo options) {
  if (options == nullptr) return tfidf::Measure();
  return tfidf::Measure(
      TfidfCache::create_in(CurrentMemoryContext)->read(options->args[2].value).view());
}
constexpr MeasureReader kTfidf{.read_model = read_tfidf};
constexpr MeasureReader kLinkage{.takes_rows = true};

constexpr std::string_view kOurs = "pg_kernels";

// pg_trgm computes in real. Texts this short have at most 2,000 trigrams together, so any two
// scores differ by more than that rounds away.
constexpr size_t kLongestForReals = 999;
constexpr size_t kLongestForLevenshtein = 255;

constexpr ScoreFunction pg_trgm(std::string_view symbol, Oid result,
                                std::optional<double> origin = {}) {
  return {"pg_trgm", symbol, kTrigram, result, origin, kLongestForReals};
}

constexpr ScoreFunction pg_trgm_words(std::string_view symbol, Oid result,
                                      std::optional<double> origin = {}) {
  return {.library = "pg_trgm",
          .symbol = symbol,
          .measure = symbol.starts_with("strict") ? kStrictWord : kWord,
          .result = result,
          .origin = origin,
          .has_needle_second = symbol.ends_with("commutator_op")};
}

constexpr ScoreFunction fuzzystrmatch(std::string_view symbol, bool has_ceiling) {
  return {"fuzzystrmatch",   symbol,     kEditDistance, INT4OID, 0, kLongestForLevenshtein,
          search::kRejected, has_ceiling};
}

constexpr auto kFunctions = std::to_array<ScoreFunction>({
    {kOurs, "pg_kernels_jaro_winkler", kJaroWinklerWithOptions},
    {kOurs, "pg_kernels_jaro_winkler_similarity", kJaroWinkler},
    {kOurs, "pg_kernels_jaro_winkler_distance", kJaroWinkler, FLOAT8OID, 1, kMaxLength, 0.5},
    {kOurs, "pg_kernels_jaro_similarity", kJaro},
    {kOurs, "pg_kernels_osa_distance", kOsaDistance, INT4OID, 0},
    {kOurs, "pg_kernels_osa_similarity", kOsaSimilarity},
    {kOurs, "pg_kernels_edit_distance", kEditDistance, INT4OID, 0},
    {kOurs, "pg_kernels_edit_similarity", kEditSimilarity},
    {kOurs, "pg_kernels_trigram_similarity", kTrigram},
    {kOurs, "pg_kernels_trigram_distance", kTrigram, FLOAT8OID, 1},
    {kOurs, "pg_kernels_trigram_word_similarity", kWord},
    {kOurs, "pg_kernels_trigram_strict_word_similarity", kStrictWord},
    {kOurs, "pg_kernels_record_similarity", kRecord},
    {kOurs, "pg_kernels_tfidf_similarity", kTfidf},
    {kOurs, "pg_kernels_match_weight", kLinkage},
    {.library = kOurs,
     .symbol = "pg_kernels_match_probability",
     .measure = kLinkage,
     .merges_below = search::kSatisfied,
     .is_probability = true},
    pg_trgm("similarity", FLOAT4OID),
    pg_trgm("similarity_dist", FLOAT4OID, 1),
    pg_trgm("similarity_op", BOOLOID),
    pg_trgm_words("word_similarity", FLOAT4OID),
    pg_trgm_words("word_similarity_op", BOOLOID),
    pg_trgm_words("word_similarity_commutator_op", BOOLOID),
    pg_trgm_words("word_similarity_dist_op", FLOAT4OID, 1),
    pg_trgm_words("word_similarity_dist_commutator_op", FLOAT4OID, 1),
    pg_trgm_words("strict_word_similarity", FLOAT4OID),
    pg_trgm_words("strict_word_similarity_op", BOOLOID),
    pg_trgm_words("strict_word_similarity_commutator_op", BOOLOID),
    pg_trgm_words("strict_word_similarity_dist_op", FLOAT4OID, 1),
    pg_trgm_words("strict_word_similarity_dist_commutator_op", FLOAT4OID, 1),
    fuzzystrmatch("levenshtein", false),
    fuzzystrmatch("levenshtein_with_costs", false),
    fuzzystrmatch("levenshtein_less_equal", true),
    fuzzystrmatch("levenshtein_less_equal_with_costs", true),
});

// pg_trgm is loaded when a call of it is compiled.
double threshold_for(std::optional<trigram::Stretch> stretch) {
  constexpr std::array kNames{"pg_trgm.similarity_threshold", "pg_trgm.word_similarity_threshold",
                              "pg_trgm.strict_word_similarity_threshold"};
  static std::array<const double*, kNames.size()> known{};
  const size_t which = !stretch ? 0 : stretch == trigram::Stretch::kAnywhere ? 1 : 2;
  if (known[which] == nullptr) known[which] = real_setting(kNames[which]);
  return *known[which];
}

std::string_view text_of(Datum value) { return view_of(DatumGetTextPP(value)); }

// Calls use(library, symbol, result type), if it is an extension's function in C.
void with_code(Oid oid, Callback<std::string_view, std::string_view, Oid> use) {
  if (oid < FirstNormalObjectId) return;
  HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(oid));
  if (!HeapTupleIsValid(tuple)) return;
  const auto* const declared = reinterpret_cast<Form_pg_proc>(GETSTRUCT(tuple));
  // A SET clause could change pg_trgm's threshold.
  if (declared->prolang == ClanguageId && heap_attisnull(tuple, Anum_pg_proc_proconfig, nullptr)) {
    bool is_null = false;
    const std::string_view symbol =
        text_of(SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &is_null));
    const std::string_view path =
        text_of(SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_probin, &is_null));
    use(path.substr(path.rfind('/') + 1), symbol, declared->prorettype);
  }
  ReleaseSysCache(tuple);
}

}  // namespace

std::pair<double, double> MeasureReader::range() const {
  if (takes_rows) return {-1e9, 1e9};
  const auto* const edits = formula ? std::get_if<edit::Formula>(&*formula) : nullptr;
  if (edits != nullptr && !edits->is_similarity) return {-static_cast<double>(kMaxLength), 0};
  return {0, 1};
}

measures::Formula MeasureReader::read_formula(FunctionCallInfo options) const {
  return read_options != nullptr ? read_options(options) : read_default();
}

measures::AnyMeasure MeasureReader::read(FunctionCallInfo options, size_t field_count) const {
  if (read_model != nullptr) return read_model(options);
  if (takes_records()) return record::Measure(read_rules(options, field_count));
  return measures::measure_of(read_formula(options));
}

const ScoreFunction& score_function(int number) { return kFunctions[number]; }

std::optional<int> find_function(Oid oid) {
  std::optional<int> number;
  with_code(oid, [&](std::string_view library, std::string_view symbol, Oid result) {
    const auto* const found = std::ranges::find(kFunctions, symbol, &ScoreFunction::symbol);
    if (found != kFunctions.end() && library == found->library && result == found->result)
      number = found - kFunctions.begin();
  });
  return number;
}

int function_for_equality() {
  return static_cast<int>(
      std::ranges::find(kFunctions, "pg_kernels_edit_similarity", &ScoreFunction::symbol) -
      kFunctions.begin());
}

bool is_fold_text(Oid oid) {
  bool is_it = false;
  with_code(oid, [&](std::string_view library, std::string_view symbol, Oid /*result*/) {
    is_it = library == kOurs && symbol == "pg_kernels_fold_text";
  });
  return is_it;
}

double ScoreFunction::closeness(double score) const {
  if (is_probability) return linkage::probability_of(score);
  if (result == INT4OID) return std::floor(score);
  if (result == FLOAT8OID) return origin ? score - *origin : score;
  const auto real = static_cast<float>(score);
  return origin ? static_cast<float>(real - *origin) : real;
}

Datum ScoreFunction::value_of(double score) const {
  // Not a plain minus, which would give -0.
  const double value = origin ? 0 - closeness(score) : closeness(score);
  if (result == FLOAT8OID) return Float8GetDatum(value);
  if (result == FLOAT4OID) return Float4GetDatum(static_cast<float>(value));
  if (result == INT4OID) return Int32GetDatum(static_cast<int32>(value));
  return BoolGetDatum(value >= threshold_for(measure.stretch));
}

double ScoreFunction::score_of(double value) const {
  if (is_probability) return linkage::least_weight_for(value);
  return origin ? *origin - value : value;
}

double ScoreFunction::closeness_of(Datum value) const {
  const double number = result == FLOAT8OID   ? DatumGetFloat8(value)
                        : result == FLOAT4OID ? DatumGetFloat4(value)
                                              : DatumGetInt32(value);
  return origin ? -number : number;
}

// Answers nothing. The planner calls it before it forms any join, and that loads the library and
// its hooks in time for a connection's first statement.
PGK_SQL_FUNCTION(pg_kernels_score_support) { return Datum{0}; }

}  // namespace pgk::postgres
