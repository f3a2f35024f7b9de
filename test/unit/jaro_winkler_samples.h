// Seeded inputs for the Jaro-Winkler jobs, with every pair's naive score.
#pragma once

#include <array>
#include <optional>
#include <random>

#include "devices.h"
#include "jaro_winkler_reference.h"

namespace pgk::test {

struct Recipe {
  const char* name;
  size_t left;
  size_t right;
  uint32_t alphabet;
  std::vector<size_t> lengths;
  jaro_winkler::Scoring scoring = {};
  std::vector<double> weights = {};
  uint32_t blocks = 0;
  bool nulls = true;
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
  }

  measures::Comparison comparison() const {
    if (recipe.weights.empty()) return {jaro_winkler::Measure(recipe.scoring), test_encoding()};
    return {record::Measure(recipe.scoring, recipe.weights), test_encoding()};
  }
  Side queries() const { return side(left_); }
  Side targets() const { return side(right_); }
  matrix::Job matrix() const {
    return {queries().texts, targets().texts, test_encoding(), recipe.scoring};
  }

  // Negative for entries that are not compared.
  double score(const Entry& a, const Entry& b) const {
    if (!a.block || a.block != b.block) return -1;
    const auto field = [&](size_t i) {
      return naive_score(*a.fields[i], *b.fields[i], recipe.scoring.prefix_weight,
                         recipe.scoring.textbook);
    };
    if (recipe.weights.empty()) return a.fields[0] && b.fields[0] ? field(0) : -1;
    double sum = 0;
    double total = 0;
    for (size_t i = 0; i < recipe.weights.size(); ++i) {
      sum += recipe.weights[i] * (a.fields[i] && b.fields[i] ? field(i) : 0);
      total += recipe.weights[i];
    }
    return sum / total;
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
            static_cast<uint32_t>(std::max<size_t>(recipe.weights.size(), 1))};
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
    for (size_t field = 0; field < std::max<size_t>(recipe.weights.size(), 1); ++field) {
      Text& text = entry.fields.emplace_back();
      if (parent != nullptr && parent->fields[field]) {
        text = mistype(*parent->fields[field]);
      } else if (!recipe.nulls || below(12) > 0) {
        text.emplace(recipe.lengths[below(recipe.lengths.size())], 0);
        std::ranges::generate(*text, [&] { return character(); });
      }
      text ? columns.texts.add(to_bytes(*text)) : columns.texts.add_null();
    }
    entries.push_back(std::move(entry));
  }

  std::mt19937 random_{1};
  Columns left_;
  Columns right_;
  std::vector<double> scores_;
};

}  // namespace pgk::test
