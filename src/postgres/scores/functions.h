// The SQL functions that a Fuzzy Join or an index can search by: ours, pg_trgm's and
// fuzzystrmatch's.
#pragma once

#include <optional>
#include <string_view>

#include "measures/comparison.h"
#include "measures/trigram/word_scorer.h"
#include "postgres/support/server.h"

namespace pgk::postgres {

// How a function's options, which follow its two texts, make a measure.
struct MeasureReader {
  // Under the default options. None for a function of records, or one with a model.
  std::optional<measures::Formula> formula;
  measures::Formula (*read_options)(FunctionCallInfo) = nullptr;
  // The measure lasts as long as the current memory context. With no options, it is for estimates.
  measures::AnyMeasure (*read_model)(FunctionCallInfo) = nullptr;
  // Its option is a model of linkage, which RowRecords reads.
  bool takes_rows = false;
  // For a word similarity, whose formula then only bounds it: see trigram/word_scorer.h.
  std::optional<trigram::Stretch> stretch = {};
  // The same with the texts the other way round, if that is another measure.
  const MeasureReader* mirrored = nullptr;

  bool counts_edits() const { return range().second == 0; }
  bool takes_records() const { return !formula && read_model == nullptr && !takes_rows; }
  // Its lowest and highest score, under any options.
  std::pair<double, double> range() const;
  measures::Formula read_default() const { return formula.value_or(measures::Formula()); }
  // These fail on a bad option.
  measures::Formula read_formula(FunctionCallInfo options) const;
  measures::AnyMeasure read(FunctionCallInfo options, size_t field_count) const;
};

// Shows a measure's score in its own way. It gives NULL if either text is NULL.
struct ScoreFunction {
  std::string_view library;
  std::string_view symbol;
  MeasureReader measure;
  Oid result = FLOAT8OID;  // a boolean is one of pg_trgm's operators
  // For a distance: what the score is taken from.
  std::optional<double> origin = {};
  // In characters. The function itself must score a longer text, since it may refuse to, or round
  // differently. To count bytes instead is safe only where such a text is then left to it.
  size_t longest_text = kMaxLength;
  // Different scores below this may have one value.
  double merges_below = search::kRejected;
  // Whether its last argument is a distance past which its result is not exact.
  bool has_ceiling = false;
  // Whether the score is a weight, of which it gives the probability.
  bool is_probability = false;
  bool has_needle_second = false;

  bool is_ours() const { return library == "pg_kernels"; }
  // The others refuse a long text.
  bool takes_any_text() const { return library == "pg_trgm"; }
  bool is_distance() const { return origin.has_value(); }

  // Rises with the score; a number, even for a boolean.
  double closeness(double score) const;
  Datum value_of(double score) const;
  double closeness_of(Datum value) const;
  // For estimates.
  double score_of(double value) const;
};

const ScoreFunction& score_function(int number);
// Its number. A function is known by its code, whatever its name or schema.
std::optional<int> find_function(Oid oid);
// The threshold of one of pg_trgm's operators is a setting only once that library is loaded.
inline void load_threshold(Oid function) {
  FmgrInfo code;
  fmgr_info(function, &code);
}
// Of edit_similarity, which is 1 just for equal texts.
int function_for_equality();
// Whether it is our fold_text, which takes any value.
bool is_fold_text(Oid oid);

}  // namespace pgk::postgres
