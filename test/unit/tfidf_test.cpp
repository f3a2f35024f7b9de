#include <deque>
#include <map>
#include <set>
#include <tuple>

#include "measures/tfidf/learning.h"
#include "measures/tfidf/scorer.h"
#include "search_samples.h"
#include "text/utf8.h"

namespace pgk::test {
namespace {

using search::Pair;
using Row = std::tuple<uint32_t, double, uint32_t>;  // left, -score, right

struct Shape {
  const char* name;
  size_t left;
  size_t right;
  uint32_t alphabet;
  size_t words;              // that texts are made of
  size_t most_words;         // in a text
  size_t learnt = SIZE_MAX;  // of the right texts
  uint32_t blocks = 0;
};

// Texts of common and rare words, some of them mistyped copies, with every pair's naive score.
class Phrases {
 public:
  explicit Phrases(const Shape& shape) : shape(shape), words_(shape.words) {
    for (std::u32string& word : words_) {
      word.resize(1 + below(8));
      std::ranges::generate(word, [&] { return letter(); });
    }
    for (size_t i = 0; i < shape.right; ++i) add(right_);
    for (size_t i = 0; i < shape.left; ++i) add(left_);
    learn();
    score_all();
  }

  measures::Comparison comparison() const {
    return {tfidf::Measure(table_->view()), test_encoding()};
  }
  Side queries() const { return {left_.bytes.column(), left_.keys.column()}; }
  Side targets() const { return {right_.bytes.column(), right_.keys.column()}; }
  // NaN if they are not compared.
  double score(size_t left, size_t right) const { return scores_[left * shape.right + right]; }

  std::vector<Row> expected(double cutoff, size_t k) const {
    std::vector<Row> rows;
    for (uint32_t left = 0; left < shape.left; ++left) {
      std::vector<Row> own;
      for (uint32_t right = 0; right < shape.right; ++right) {
        if (score(left, right) >= cutoff) own.emplace_back(left, -score(left, right), right);
      }
      const auto end = own.begin() + static_cast<ptrdiff_t>(std::min(k, own.size()));
      std::partial_sort(own.begin(), end, own.end());
      rows.insert(rows.end(), own.begin(), end);
    }
    return rows;
  }

  const Shape shape;

 private:
  struct Texts {
    std::vector<std::u32string> texts;
    std::vector<std::vector<uint32_t>> trigrams;  // their numbers, ascending
    std::vector<size_t> blocks;
    Strings bytes;
    Strings keys;
  };

  size_t below(size_t end) { return random_() % end; }
  size_t mostly_low(size_t end) { return below(1 + below(end)); }
  char32_t letter() { return (shape.alphabet > 26 ? 0x4E00 : 'a') + mostly_low(shape.alphabet); }

  std::u32string make_text() {
    std::u32string text;
    if (right_.texts.empty() || below(3) > 0) {
      for (size_t i = below(shape.most_words + 1); i > 0; --i)
        text += words_[mostly_low(words_.size())] + U' ';
      return text;
    }
    text = right_.texts[below(right_.texts.size())];
    for (size_t i = below(3); i > 0 && !text.empty(); --i) text[below(text.size())] = letter();
    return text;
  }

  void add(Texts& side) {
    std::u32string text = make_text();
    side.texts.push_back(text);
    std::vector<uint8_t> bytes(kMostUtf8Bytes * text.size());
    uint8_t* end = bytes.data();
    for (const char32_t code : text) end = write_code(code, end);
    side.bytes.add(std::string(bytes.data(), end));
    side.blocks.push_back(shape.blocks == 0 ? 0 : mostly_low(shape.blocks));
    if (shape.blocks > 0) side.keys.add(std::to_string(side.blocks.back()));

    std::erase(text, U' ');
    text = U' ' + text + U' ';
    std::set<uint32_t> trigrams;
    for (size_t i = 0; i + 3 <= text.size(); ++i)
      trigrams.insert(numbers_.try_emplace(text.substr(i, 3), numbers_.size()).first->second);
    side.trigrams.emplace_back(trigrams.begin(), trigrams.end());
  }

  void learn() {
    const size_t count = std::min(shape.learnt, shape.right);
    Memory memory;
    tfidf::Census census(memory);
    std::vector<Symbol> scratch;
    std::vector<double> having(numbers_.size());
    for (size_t i = 0; i < count; ++i) {
      census.add_text(tfidf::spell({}, right_.bytes.column()[i], scratch));
      for (const uint32_t trigram : right_.trigrams[i]) ++having[trigram];
    }
    table_ = std::make_unique<tfidf::WeightTable>(census.weights());
    for (const double each : having) {
      const double weight = std::log((1 + static_cast<double>(count)) / (1 + each)) + 1;
      squares_.push_back(std::round(1000 * weight) * std::round(1000 * weight));
    }
  }

  void score_all() {
    const auto sum = [&](const std::vector<uint32_t>& trigrams, const std::vector<double>& values) {
      double total = 0;
      for (const uint32_t trigram : trigrams) total += values[trigram];
      return total;
    };
    for (size_t left = 0; left < shape.left; ++left) {
      std::vector<double> own(squares_.size());
      for (const uint32_t trigram : left_.trigrams[left]) own[trigram] = squares_[trigram];
      const double total = sum(left_.trigrams[left], own);
      for (size_t right = 0; right < shape.right; ++right) {
        const double shared = sum(right_.trigrams[right], own);
        const double cosine = shared / std::sqrt(total * sum(right_.trigrams[right], squares_));
        scores_.push_back(left_.blocks[left] != right_.blocks[right] ? NAN
                          : shared == 0                              ? 0
                                                                     : cosine);
      }
    }
  }

  std::mt19937 random_{1};
  std::vector<std::u32string> words_;
  Texts left_;
  Texts right_;
  std::map<std::u32string, uint32_t> numbers_;
  std::vector<double> squares_;
  std::unique_ptr<tfidf::WeightTable> table_;
  std::vector<double> scores_;
};

const std::deque<Phrases>& phrases() {
  std::vector<Shape> shapes{
      {"names", 150, 3000, 26, 2000, 3},
      {"titles", 60, 1500, 26, 300, 25},
      {"three letters, many ties", 60, 1500, 3, 30, 3},
      {"little in common", 100, 1000, 5000, 3000, 2},
      {"a model of other texts", 60, 1000, 26, 500, 6, 5},
      {"an empty model", 60, 600, 10, 500, 6, 0},
      {"blocks", 200, 2000, 20, 200, 4, SIZE_MAX, 30},
      {"long", 20, 100, 26, 3000, 400},
      {"one row", 1, 2000, 26, 500, 3},
      {"one column", 2000, 1, 26, 500, 3},
      {"several of the GPU's windows", 20, 50'000, 26, 3000, 4},
  };
#ifndef __OPTIMIZE__
  // Such a build is many times as slow.
  for (Shape& shape : shapes) {
    shape.left = std::min<size_t>(shape.left, 20);
    shape.right = std::min<size_t>(shape.right, 150);
  }
#endif
  static const std::deque<Phrases> all(shapes.begin(), shapes.end());
  return all;
}

class Tfidf : public OnEachDevice {
 protected:
  void check(const Phrases& sample, double cutoff, uint32_t k, bool ample = true) const {
    std::vector<Row> found;
    for (const Pair& pair :
         run_search(sample.comparison(), sample.targets(), {sample.queries(), cutoff, k}, ample))
      found.emplace_back(pair.query, -pair.score, pair.target);
    std::ranges::stable_sort(found, {}, [](const Row& row) { return std::get<0>(row); });
    EXPECT_EQ(found, sample.expected(cutoff, k))
        << sample.shape.name << " at " << cutoff << ", k " << k;
  }
};
INSTANTIATE_TEST_SUITE_P(On, Tfidf, testing::ValuesIn(targets()),
                         [](const auto& test) { return test.param.name; });

TEST_P(Tfidf, JoinLosesNoPair) {
  for (const Phrases& sample : phrases()) {
    // Some pair scores exactly that.
    const std::vector<Row> close = sample.expected(0.3, 2);
    const double reached = close.empty() ? 0.7 : -std::get<1>(close[close.size() / 2]);
    for (const double cutoff : {0.15, reached, 1.0}) check(sample, cutoff, search::kEvery);
    check(sample, 1e-300, search::kEvery, false);
    if (sample.shape.right <= 1000) check(sample, 0, search::kEvery, false);
  }
}

TEST_P(Tfidf, BestRanksByScoreThenPosition) {
  for (const Phrases& sample : phrases()) {
    check(sample, 0, 1);
    check(sample, 0.6, 1);
    check(sample, 0, 7, false);
    check(sample, 0.05, 300);
  }
}

TEST_P(Tfidf, FirstFoundGivesOnePairForEachQueryThatHasAny) {
  for (const Phrases& sample : phrases()) {
    for (const double cutoff : {0.0, 0.5}) {
      std::multiset<uint32_t> found;
      for (const Pair& pair :
           run_search(sample.comparison(), sample.targets(), {sample.queries(), cutoff, 1, true})) {
        found.insert(pair.query);
        EXPECT_GE(pair.score, cutoff);
        EXPECT_EQ(pair.score, sample.score(pair.query, pair.target));
      }
      std::multiset<uint32_t> expected;
      for (const Row& row : sample.expected(cutoff, 1)) expected.insert(std::get<0>(row));
      EXPECT_EQ(found, expected) << sample.shape.name;
    }
  }
}

// They compare each text with only a part of its block.
TEST_P(Tfidf, ClustersAreConnectedComponents) {
  constexpr double kCutoff = 0.7;
  const Phrases sample({"clusters", 0, 700, 26, 500, 3});
  const Side side = sample.targets();
  const measures::Comparison comparison = sample.comparison();
  const tfidf::Weights weights = std::get<tfidf::Measure>(comparison.choice).weights;
  tfidf::Scorer scorer;
  std::vector<uint32_t> firsts;
  for (const auto& member :
       run<search::Membership>(measures::ClustersJob{comparison, side, kCutoff}))
    firsts.push_back(member.first);
  EXPECT_EQ(firsts, naive_components(side.size(), [&](size_t a, size_t b) {
              return scorer.score(weights, side.texts[a], side.texts[b]) >= kCutoff;
            }));
}

TEST_P(Tfidf, TargetsPastACoresWindow) {
  if (GetParam().simd_level != targets().front().simd_level)
    GTEST_SKIP() << "the same on all targets";
#ifdef __OPTIMIZE__
  static const Phrases sample({"very many", 20, 600'000, 26, 20'000, 3});
  check(sample, 0, 3);
  check(sample, 0.3, search::kEvery, false);
#endif
}

TEST(TfidfScorer, AgreesWithTheDefinition) {
  tfidf::Scorer scorer;
  for (const Phrases& sample : phrases()) {
    if (sample.shape.blocks > 0) continue;
    const tfidf::Weights weights = std::get<tfidf::Measure>(sample.comparison().choice).weights;
    for (size_t i = 0; i < 5000; ++i) {
      const size_t left = i % sample.shape.left;
      const size_t right = i * i % sample.shape.right;
      ASSERT_EQ(scorer.score(weights, sample.queries().texts[left], sample.targets().texts[right]),
                sample.score(left, right));
    }
  }
}

TEST(TfidfWeights, AreRoundedLogarithmsUpToAnyCount) {
  for (uint64_t texts = 1; texts < UINT64_MAX / 3; texts = 3 * texts + 1) {
    for (const uint64_t having : {uint64_t{0}, uint64_t{1}, texts / 7, texts}) {
      const long double exact = std::log((1.0L + texts) / (1.0L + having)) + 1;
      EXPECT_EQ(tfidf::weight_of(having, texts), std::lround(1000 * exact));
    }
  }
}

}  // namespace
}  // namespace pgk::test
