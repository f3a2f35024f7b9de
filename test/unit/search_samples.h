// Seeded inputs for searches and matrices, with every pair's naive score.
#pragma once

#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <random>

#include "devices.h"
#include "naive_scores.h"

namespace pgk::test {

enum class Scored {
  kJaroWinkler,
  kJaro,
  kEditDistance,
  kEditSimilarity,
  kOsaDistance,
  kOsaSimilarity,
  kTrigrams,
  kQueryInTarget,
  kTargetInQuery
};

struct FieldRecipe {
  Scored scored = Scored::kJaroWinkler;
  double weight = 1;
  double floor = 0;
  // In place of those two, which make the record a plain sum: the least score of each step, and its
  // gain. The first is the gain below all others. A NULL gains nothing.
  std::vector<std::pair<double, double>> steps = {};
};

struct Recipe {
  const char* name;
  size_t left;
  size_t right;
  uint32_t alphabet;
  std::vector<size_t> lengths;
  jaro_winkler::Formula formula = {};
  std::vector<FieldRecipe> fields = {};  // for records
  uint32_t blocks = 0;
  bool nulls = true;
  Scored scored = Scored::kJaroWinkler;
  double missing = 0;
};

// While it lives, searches of any size take two passes, and the GPU prepares its own texts.
class AsIfLarge {
 public:
  AsIfLarge() { swap(); }
  ~AsIfLarge() { swap(); }

 private:
  void swap() {
    std::swap(search::cpu_two_pass_pairs, others_[0]);
    std::swap(search::gpu_two_pass_pairs, others_[1]);
    std::swap(search::fewest_entries_for_the_gpu, others_[2]);
  }

  std::array<size_t, 3> others_{1, 1, 1};
};

// Each character takes one byte or three.
inline Encoding test_encoding() {
  static const auto widths = [] {
    std::array<uint8_t, 256> table{};
    for (size_t byte = 0; byte < table.size(); ++byte) table[byte] = byte < 0x80 ? 1 : 3;
    return table;
  }();
  return {widths};
}

inline std::string to_bytes(const std::u32string& text) {
  std::string bytes;
  for (const char32_t character : text) {
    if (character >= 0x80) {
      bytes += static_cast<char>(0x80 | character >> 16);
      bytes += static_cast<char>(character >> 8);
    }
    bytes += static_cast<char>(character);
  }
  return bytes;
}

// For each of `count` nodes, the least that is linked to it.
template <class Linked>
std::vector<uint32_t> naive_components(size_t count, const Linked& linked) {
  std::vector<uint32_t> firsts(count);
  std::iota(firsts.begin(), firsts.end(), 0);
  for (size_t a = 0; a < count; ++a) {
    for (size_t b = 0; b < a; ++b) {
      if (firsts[a] == firsts[b] || !linked(a, b)) continue;
      const auto [low, high] = std::minmax({firsts[a], firsts[b]});
      std::ranges::replace(firsts, high, low);
    }
  }
  return firsts;
}

// Texts come in families of copies and near copies, so that scores of all sizes tie and cross
// cut-offs.
class Sample {
 public:
  using Text = std::optional<std::u32string>;
  struct Entry {
    std::vector<Text> fields;
    std::optional<uint32_t> block;
  };

  explicit Sample(Recipe recipe) : recipe(std::move(recipe)) {
    for (size_t i = 0; i < this->recipe.right; ++i) add(right, right_);
    for (size_t i = 0; i < this->recipe.left; ++i) add(left, left_);
    if (!this->recipe.fields.empty()) make_rules();
  }
  Sample(const Sample&) = delete;

  measures::Formula formula(Scored scored) const {
    if (scored == Scored::kJaroWinkler) return recipe.formula;
    if (scored == Scored::kJaro) return jaro_winkler::Formula{0, recipe.formula.textbook};
    if (scored == Scored::kTrigrams) return trigram::Formula();
    if (scored == Scored::kQueryInTarget) return trigram::Formula{.counts_target = false};
    if (scored == Scored::kTargetInQuery) return trigram::Formula{.counts_query = false};
    if (scored == Scored::kOsaDistance) return edit::Formula{.swaps = true};
    if (scored == Scored::kOsaSimilarity) return edit::Formula{true, true};
    return edit::Formula{scored == Scored::kEditSimilarity};
  }
  measures::Comparison comparison() const {
    if (recipe.fields.empty())
      return {measures::measure_of(formula(recipe.scored)), test_encoding()};
    return {record::Measure(rules_), test_encoding()};
  }
  bool has_matrix() const {
    return recipe.fields.empty() && recipe.scored == Scored::kJaroWinkler && recipe.blocks == 0;
  }
  // One that is about as strict under this sample's measure as `strictness` is for Jaro-Winkler.
  double cutoff(double strictness) const {
    if (has_steps())
      return rules_.lowest + strictness * strictness * (rules_.highest - rules_.lowest);
    if (recipe.scored == Scored::kEditDistance || recipe.scored == Scored::kOsaDistance)
      return strictness == 0 ? -1000 : std::round(15 * (strictness - 1));
    return recipe.scored == Scored::kJaroWinkler ? strictness
                                                 : strictness * strictness * strictness;
  }
  Side queries() const { return side(left_); }
  Side targets() const { return side(right_); }
  matrix::Job matrix() const {
    return {queries().texts, targets().texts, test_encoding(), recipe.formula};
  }

  // NaN for entries that are not compared.
  double score(const Entry& a, const Entry& b) const {
    if (!a.block || a.block != b.block) return NAN;
    const auto field = [&](size_t i, Scored scored) -> double {
      if (!a.fields[i] || !b.fields[i]) return NAN;
      const std::u32string& one = *a.fields[i];
      const std::u32string& other = *b.fields[i];
      if (scored == Scored::kEditDistance) return -naive_distance(one, other);
      if (scored == Scored::kEditSimilarity) return naive_edit_similarity(one, other);
      if (scored == Scored::kOsaDistance) return -naive_osa_distance(one, other);
      if (scored == Scored::kOsaSimilarity) return naive_osa_similarity(one, other);
      if (scored == Scored::kTrigrams)
        return naive_trigram_similarity(trigrams_.at(one), trigrams_.at(other));
      if (scored == Scored::kQueryInTarget)
        return naive_containment(trigrams_.at(one), trigrams_.at(other));
      if (scored == Scored::kTargetInQuery)
        return naive_containment(trigrams_.at(other), trigrams_.at(one));
      return naive_jaro_winkler(one, other,
                                scored == Scored::kJaro ? 0 : recipe.formula.prefix_weight,
                                recipe.formula.textbook);
    };
    if (recipe.fields.empty()) return field(0, recipe.scored);
    double sum = 0;
    double total = 0;
    for (size_t i = 0; i < recipe.fields.size(); ++i) {
      const FieldRecipe& rule = recipe.fields[i];
      const double found = field(i, rule.scored);
      double gain = rule.weight * (std::isnan(found)    ? recipe.missing
                                   : found < rule.floor ? 0
                                                        : found);
      for (const auto& [from, step_gain] : rule.steps) gain = found >= from ? step_gain : gain;
      sum += gain;
      total += rule.weight;
    }
    return has_steps() ? sum : sum / total;
  }

  const std::vector<double>& scores() {
    if (!scores_.empty()) return scores_;
    for (const Entry& a : left) {
      for (const Entry& b : right) scores_.push_back(score(a, b));
    }
    return scores_;
  }

  const Recipe recipe;
  std::vector<Entry> left;
  std::vector<Entry> right;

 private:
  struct Columns {
    Strings texts;
    Strings blocks;
  };

  Side side(const Columns& columns) const {
    return {columns.texts.column(), columns.blocks.column(),
            static_cast<uint32_t>(std::max<size_t>(recipe.fields.size(), 1))};
  }

  Scored scored(size_t field) const {
    return recipe.fields.empty() ? recipe.scored : recipe.fields[field].scored;
  }

  bool has_steps() const { return !recipe.fields.empty() && !recipe.fields[0].steps.empty(); }

  void make_rules() {
    for (const FieldRecipe& field : recipe.fields) {
      const size_t first = pieces_.size();
      if (!has_steps()) pieces_.push_back({field.floor, field.weight});
      for (size_t step = 1; step < field.steps.size(); ++step)
        pieces_.push_back({field.steps[step].first, 0, field.steps[step].second});
      fields_.push_back({formula(field.scored), Range::of(first, pieces_.size()),
                         has_steps() ? field.steps[0].second : 0});
    }
    rules_ = has_steps() ? record::Rules::sum(fields_, pieces_)
                         : record::Rules::mean(fields_, pieces_, recipe.missing);
  }

  std::u32string as_given(const std::u32string& text, size_t field) {
    if (!std::holds_alternative<trigram::Formula>(formula(scored(field)))) return text;
    trigrams_[text] = trigrams_of(text);
    std::u32string words;
    for (const std::u32string& word : words_of(text)) words += word + U' ';
    return words;
  }

  size_t below(size_t end) { return random_() % end; }
  char32_t character() { return 'a' + std::min(below(recipe.alphabet), below(recipe.alphabet)); }

  std::u32string mistype(std::u32string text) {
    for (size_t edits = below(4); edits > 0 && text.size() > 1; --edits) {
      const size_t at = below(text.size() - 1);
      const size_t kind = below(4);
      if (kind == 0) text.insert(at, 1, character());
      if (kind == 1) text.erase(at, 1);
      if (kind == 2) text[at] = character();
      if (kind == 3) std::swap(text[at], text[at + 1]);
    }
    return text;
  }

  void add(std::vector<Entry>& entries, Columns& columns) {
    const Entry* const parent =
        right.empty() || below(3) == 0 ? nullptr : &right[below(right.size())];
    Entry entry{.block = 0};
    if (recipe.blocks > 0) {
      entry.block =
          parent != nullptr && below(8) > 0 ? parent->block : below(2) * below(recipe.blocks);
      if (below(40) == 0) entry.block.reset();
      entry.block ? columns.blocks.add(std::to_string(*entry.block)) : columns.blocks.add_null();
    }
    for (size_t field = 0; field < std::max<size_t>(recipe.fields.size(), 1); ++field) {
      Text& text = entry.fields.emplace_back();
      if (parent != nullptr && parent->fields[field]) {
        text = mistype(*parent->fields[field]);
      } else if (!recipe.nulls || below(12) > 0) {
        text.emplace(recipe.lengths[below(recipe.lengths.size())], 0);
        std::ranges::generate(*text, [&] { return character(); });
      }
      text ? columns.texts.add(to_bytes(as_given(*text, field))) : columns.texts.add_null();
    }
    entries.push_back(std::move(entry));
  }

  std::vector<record::FieldRule> fields_;
  std::vector<record::Piece> pieces_;
  record::Rules rules_;
  std::mt19937 random_{1};
  Columns left_;
  Columns right_;
  std::map<std::u32string, std::set<std::u32string>> trigrams_;
  std::vector<double> scores_;
};

using Row = std::tuple<uint32_t, double, uint32_t>;  // left, -score, right: the order of `best`

inline std::vector<Row> expected_rows(Sample& sample, double cutoff, size_t k) {
  std::vector<Row> rows;
  for (uint32_t left = 0; left < sample.left.size(); ++left) {
    std::vector<Row> own;
    for (uint32_t right = 0; right < sample.right.size(); ++right) {
      const double score = sample.scores()[left * sample.right.size() + right];
      if (score >= cutoff) own.emplace_back(left, -score, right);
    }
    const auto end = own.begin() + static_cast<ptrdiff_t>(std::min(k, own.size()));
    std::partial_sort(own.begin(), end, own.end());
    rows.insert(rows.end(), own.begin(), end);
  }
  return rows;
}

inline std::vector<Row> rows_of(const std::vector<search::Pair>& pairs) {
  std::vector<Row> rows;
  rows.reserve(pairs.size());
  for (const search::Pair& pair : pairs) rows.emplace_back(pair.query, -pair.score, pair.target);
  return rows;
}

// Each query's stay in their order.
inline std::vector<Row> rows_by_query(const std::vector<search::Pair>& pairs) {
  std::vector<Row> rows = rows_of(pairs);
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return std::get<0>(row); });
  return rows;
}

}  // namespace pgk::test
