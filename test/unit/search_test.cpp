#include <deque>
#include <tuple>

#include "measures/pair_scorer.h"
#include "search_samples.h"

namespace pgk::test {
namespace {

using enum Scored;
using search::Membership;
using search::Pair;

std::vector<FieldRecipe> weighing(const std::vector<double>& weights) {
  std::vector<FieldRecipe> fields;
  fields.reserve(weights.size());
  for (const double weight : weights) fields.push_back({.weight = weight});
  return fields;
}

std::deque<Sample>& samples() {
  const std::vector<size_t> names{0, 1, 2, 3, 5, 7, 8, 9, 11, 12, 13, 14, 15, 16, 17, 21};
  const std::vector<size_t> boundaries{0,  1,  7,   16,  17,  31,  32,  33,  63,
                                       64, 65, 127, 128, 129, 255, 256, 257, 600};
  std::vector<Recipe> recipes{
      {"names", 300, 2200, 26, names},
      {"three letters, textbook", 150, 700, 3, names, {0.25, true}},
      {"no bonus, thousands of symbols", 150, 700, 70000, {1, 2, 3, 4, 30}, {0, false}},
      {"word boundaries", 70, 150, 20, boundaries},
      {"word boundaries, many symbols", 70, 100, 400, boundaries, {0.2, false}},
      {"many words", 40, 120, 6, {40, 48, 49, 190, 380, 385, 760, 770}},
      {"one row", 1, 3000, 26, names},
      {"one column", 3000, 1, 26, names},
      {"tiny", 3, 4, 4, names},
      {"blocks", 500, 1500, 26, names, {}, {}, 200},
      {"records", 150, 700, 26, names, {}, weighing({1, 2.5, 0.3})},
      {"records in blocks, long fields",
       70,
       200,
       200,
       {0, 5, 9, 40, 70, 300},
       {0.25, true},
       weighing({1, 1}),
       3},
      {"short fields, often NULL", 100, 300, 4, {0, 1, 3}, {}, weighing({1, 1, 2})},
      {.name = "floors and missing, all by Jaro",
       .left = 100,
       .right = 300,
       .alphabet = 4,
       .lengths = {0, 3, 9, 40},
       .fields = {{kJaro, 1, 0.6}, {kJaroWinkler, 2.5}},
       .missing = 0.4},
      {"one field", 40, 100, 5, names, {}, weighing({0.1})},
      {"twenty fields", 40, 100, 9, {2, 6}, {}, weighing(std::vector<double>(20, 3.0))},
      {"extreme weights", 40, 100, 9, names, {}, weighing({1e-300, 1e300, 1})},
      {"denormal weights", 40, 100, 9, names, {}, weighing({5e-324, 1e-323})},
      {"mixed",
       100,
       600,
       12,
       names,
       {},
       {{kJaroWinkler, 2}, {kEditSimilarity}, {kTrigrams, 0.7}, {kJaro}}},
      {.name = "floors and missing",
       .left = 100,
       .right = 600,
       .alphabet = 6,
       .lengths = {0, 2, 4, 5, 8, 40},
       .fields = {{kTrigrams, 1, 0.5},
                  {kJaroWinkler, 2, 0.85},
                  {kEditSimilarity, 1, 1},
                  {kEditSimilarity, 1, 0.6}},
       .missing = 0.75},
      {"with and without swaps",
       40,
       150,
       5,
       {0, 4, 9, 33, 70, 140},
       {},
       {{kOsaSimilarity, 2, 0.5}, {kEditSimilarity}, {kOsaSimilarity}}},
      {"floors, long fields",
       30,
       80,
       20,
       {3, 30, 70, 300},
       {},
       {{kEditSimilarity, 1, 0.9}, {kTrigrams, 3, 0.1}}},
      {.name = "a sum of steps",
       .left = 100,
       .right = 600,
       .alphabet = 8,
       .lengths = {0, 3, 5, 8, 20},
       .fields = {{.steps = {{0, -2.5}, {0.8, 1}, {0.9, 4.25}, {1, 7}}},
                  {.scored = kEditDistance, .steps = {{-1e9, -3}, {-2, 0.5}, {0, 6}}},
                  {.scored = kTrigrams, .steps = {{0, -0.1}, {0.4, 3}}},
                  {.scored = kEditSimilarity, .steps = {{0, -1}, {0.5, -0.5}, {1, 0}}}}},
  };
  for (const Scored scored : {kEditDistance, kEditSimilarity, kOsaDistance, kOsaSimilarity,
                              kTrigrams, kQueryInTarget, kTargetInQuery}) {
    for (Recipe recipe :
         std::vector<Recipe>{{"other names", 150, 1300, 26, names},
                             {"other, four letters", 100, 600, 4, {0, 1, 6, 16, 17, 32, 33, 64}},
                             {"other boundaries", 40, 90, 20, boundaries},
                             {"other, many symbols", 40, 200, 400, {3, 9, 40}},
                             {"other, tiny", 3, 4, 4, names},
                             {"other blocks", 200, 600, 26, names, {}, {}, 50}}) {
      recipe.scored = scored;
      recipes.push_back(recipe);
    }
  }
#ifndef __OPTIMIZE__
  // Such a build is many times as slow.
  for (Recipe& recipe : recipes) {
    recipe.left = std::min<size_t>(recipe.left, 20);
    recipe.right = std::min<size_t>(recipe.right, 70);
  }
#endif
  static std::deque<Sample> all(recipes.begin(), recipes.end());
  return all;
}

// Round cutoffs, and one that some pair scores exactly.
std::vector<double> cutoffs_for(Sample& sample) {
  const auto close = std::ranges::find_if(sample.scores(), [&](double score) {
    return score > sample.cutoff(0.8) && score < sample.cutoff(1);
  });
  return {sample.cutoff(0.7), sample.cutoff(0.9), sample.cutoff(1),
          close == sample.scores().end() ? sample.cutoff(0.8) : *close};
}

PGK_ON_EACH_DEVICE(Search);

TEST_P(Search, MatrixHasEveryScore) {
  for (Sample& sample : samples()) {
    if (!sample.has_matrix()) continue;
    std::vector<float> expected;
    for (const double score : sample.scores()) {
      if (score >= 0) expected.push_back(static_cast<float>(score));
    }
    for (const bool ample : {true, false}) {
      EXPECT_EQ(run<float>(sample.matrix(), ample), expected) << sample.recipe.name;
    }
  }
}

TEST(Matrix, WithAnEmptySideNeedsNoMoreThanItWants) {
  for (const auto side : {&matrix::Job::rows, &matrix::Job::columns}) {
    matrix::Job job = samples().front().matrix();
    job.*side = {};
    const Need need = job.estimate().gpu_memory;
    EXPECT_LE(need.least, need.most);
  }
}

TEST_P(Search, JoinLosesNoPair) {
  for (Sample& sample : samples()) {
    std::vector<double> cutoffs = cutoffs_for(sample);
    if (sample.scores().size() < 200'000) cutoffs.push_back(sample.cutoff(0));
    for (const double cutoff : cutoffs) {
      const std::vector<Row> found = rows_by_query(run_search(
          sample.comparison(), sample.targets(), {sample.queries(), cutoff}, cutoff != cutoffs[0]));
      EXPECT_EQ(found, expected_rows(sample, cutoff, SIZE_MAX))
          << sample.recipe.name << " at " << cutoff;
    }
  }
}

TEST_P(Search, BestRanksByScoreThenPosition) {
  for (Sample& sample : samples()) {
    for (const auto& [k, strictness] :
         {std::pair{1U, 0.0}, {1, 0.9}, {7, 0}, {200, 0.55}, {UINT32_MAX, 0.75}}) {
      const double cutoff = sample.cutoff(strictness);
      const std::vector<Row> found = rows_by_query(
          run_search(sample.comparison(), sample.targets(), {sample.queries(), cutoff, k}, k != 7));
      EXPECT_EQ(found, expected_rows(sample, cutoff, k)) << sample.recipe.name << ", k " << k;
    }
  }
}

TEST_P(Search, TheWaysOfLargeSearchesChangeNothing) {
  // Enough tiles of one length for their features to rule some out.
  static std::array<Sample, 2> large{Sample({"large", 60, 20'000, 20, {8, 9}}),
                                     Sample({.name = "large, by edits",
                                             .left = 60,
                                             .right = 20'000,
                                             .alphabet = 20,
                                             .lengths = {8, 9},
                                             .scored = Scored::kEditDistance})};
  const AsIfLarge as_if_large;
  const auto check = [&](Sample& sample) {
    for (const auto& [k, strictness] : {std::pair{1U, 0.0}, {3, 0.85}, {search::kEvery, 0.88}}) {
      const double cutoff = sample.cutoff(strictness);
      const std::vector<Row> found = rows_by_query(
          run_search(sample.comparison(), sample.targets(), {sample.queries(), cutoff, k}));
      EXPECT_EQ(found, expected_rows(sample, cutoff, k)) << sample.recipe.name << ", k " << k;
    }
  };
  std::ranges::for_each(samples(), check);
  std::ranges::for_each(large, check);
}

TEST_P(Search, FirstFoundGivesOnePairForEachQueryThatHasAny) {
  const AsIfLarge as_if_large;
  for (Sample& sample : samples()) {
    std::vector<uint32_t> found;
    for (const Pair& pair : run_search(sample.comparison(), sample.targets(),
                                       {sample.queries(), sample.cutoff(0.8), 1, true})) {
      found.push_back(pair.query);
      EXPECT_GE(pair.score, sample.cutoff(0.8));
      EXPECT_EQ(pair.score, sample.scores()[pair.query * sample.right.size() + pair.target]);
    }
    std::ranges::sort(found);
    std::vector<uint32_t> expected;
    for (const Row& row : expected_rows(sample, sample.cutoff(0.8), 1))
      expected.push_back(std::get<0>(row));
    EXPECT_EQ(found, expected) << sample.recipe.name;
  }
}

TEST_P(Search, ClustersAreConnectedComponents) {
  constexpr double kMinScore = 0.88;
  static std::map<const Sample*, std::vector<uint32_t>> components;  // for the next target too
  for (const Sample& sample : samples()) {
    if (!sample.comparison().measure().traits().is_symmetric) continue;
    const double cutoff = sample.cutoff(kMinScore);
    std::vector<uint32_t>& expected = components[&sample];
    if (expected.empty()) {
      expected = naive_components(sample.right.size(), [&](size_t a, size_t b) {
        return sample.score(sample.right[a], sample.right[b]) >= cutoff;
      });
    }
    const measures::ClustersJob job{sample.comparison(), sample.targets(), cutoff};
    std::vector<uint32_t> firsts;
    for (const Membership& membership : run<Membership>(job, false)) {
      firsts.push_back(membership.first);
      ASSERT_EQ(membership.size, std::ranges::count(expected, membership.first));
    }
    EXPECT_EQ(firsts, expected) << sample.recipe.name;
  }
}

// Large enough for rounds on the host, and for windows, bands and full buffers on the GPU. With
// ample memory, it takes two passes.
TEST_P(Search, ShortMemoryChangesNothing) {
  if (GetParam().simd_level != targets().front().simd_level)
    GTEST_SKIP() << "the same on all targets";
  const Sample sample({"large", 20'000, 50'000, 26, {9, 12, 14}});
  for (const search::Batch& batch :
       {search::Batch{sample.queries(), 0.9}, {sample.queries(), 0.85, 3}}) {
    const AsIfLarge as_if_large;
    std::vector<Row> ample =
        rows_of(run_search(sample.comparison(), sample.targets(), batch, true));
    std::vector<Row> tight =
        rows_of(run_search(sample.comparison(), sample.targets(), batch, false));
    std::ranges::sort(ample);
    std::ranges::sort(tight);
    EXPECT_GT(ample.size(), sample.left.size());
    EXPECT_EQ(ample, tight);
  }
}

TEST_P(Search, MoreThanABatchOfPairsArrives) {
  const Sample sample({.name = "dense",
                       .left = 1500,
                       .right = 1500,
                       .alphabet = 26,
                       .lengths = {12},
                       .nulls = false});
  std::vector<char> seen(sample.left.size() * sample.right.size());
  for (const Pair& pair :
       run_search(sample.comparison(), sample.targets(), {sample.queries(), 0}, false)) {
    ++seen[pair.query * sample.right.size() + pair.target];
  }
  EXPECT_EQ(std::ranges::count(seen, 1), std::ssize(seen));
}

TEST(SearchEstimate, BlocksCutTheWork) {
  Strings texts;
  Strings many;
  Strings one;
  for (int i = 0; i < 100'000; ++i) {
    texts.add("somebody " + std::to_string(i));
    many.add(std::to_string(i / 10));
    one.add("all");
  }
  const auto seconds = [&](const Column& blocks) {
    const Side side{texts.column(), blocks};
    return search::estimate_session(jaro_winkler::Measure(), side, {side, 0.7}, side.size())
        .cpu_seconds;
  };
  EXPECT_LT(seconds(many.column()), seconds({}) / 100);
  EXPECT_EQ(seconds(one.column()), seconds({}));
}

TEST(PairScorer, AgreesWithTheDefinitions) {
  Pacer pacer([] {});
  measures::PairScorer scorer(test_encoding(), pacer);
  for (Sample& sample : samples()) {
    const Recipe& recipe = sample.recipe;
    for (size_t i = 0; i < sample.scores().size() && recipe.fields.empty(); i += 7) {
      if (std::isnan(sample.scores()[i])) continue;
      const Bytes a = sample.queries().texts[i / sample.right.size()];
      const Bytes b = sample.targets().texts[i % sample.right.size()];
      const double score = scorer.score(sample.formula(recipe.scored), a, b);
      ASSERT_EQ(score, sample.scores()[i]) << recipe.name;
    }
  }
}

// At the borders of strips, and on the edges of the band that a cutoff leaves.
TEST(EditScorer, ASwapIsOneEditWhereverItLies) {
  std::mt19937 random(1);
  Memory memory;
  Pacer pacer([] {});
  edit::Scorer scorer(memory, pacer, 6);
  for (int round = 0; round < 1500; ++round) {
    std::vector<Symbol> a(200);
    std::ranges::generate(a, [&] { return random() % (round % 2 == 0 ? 2 : 5); });
    std::vector<Symbol> b = a;
    for (const size_t border : {64, 128}) {
      const size_t at = border - 6 + random() % 12;
      std::swap(b[at], b[at + 1]);
    }
    b.insert(b.begin(), random() % 5, 5);
    (round % 3 == 0 ? a : b).push_back(5);
    const int distance = naive_osa_distance({a.begin(), a.end()}, {b.begin(), b.end()});
    for (const int most : {std::max(distance - 1, 0), distance, distance + 1, 200}) {
      const double expected = most < distance ? search::kRejected : -distance;
      ASSERT_EQ(scorer.score({.swaps = true}, a, b, -most), expected) << round;
      ASSERT_EQ(scorer.score({.swaps = true}, b, a, -most), expected) << round;
    }
  }
}

// A shifted copy runs along the edge of the band that a cutoff leaves.
TEST(EditScorer, NoCutoffChangesADistance) {
  std::mt19937 random(1);
  Memory memory;
  Pacer pacer([] {});
  edit::Scorer scorer(memory, pacer, 5);
  for (const size_t length : {63, 64, 65, 66, 127, 128, 129, 130, 255, 256, 257, 400}) {
    std::vector<Symbol> all(length + 70);
    std::ranges::generate(all, [&] { return random() % 5; });
    for (const size_t shift : {0, 1, 2, 31, 63, 64, 65}) {
      for (const size_t cut : {0, 1, 40}) {
        const Symbols a = Symbols(all).first(length);
        const Symbols b = Symbols(all).subspan(shift, length - cut);
        const int distance = naive_distance({a.begin(), a.end()}, {b.begin(), b.end()});
        for (int most = 0; most < distance + 70; ++most) {
          const double expected = most < distance ? search::kRejected : -distance;
          ASSERT_EQ(scorer.score({}, a, b, -most), expected) << length << " " << shift;
          ASSERT_EQ(scorer.score({}, b, a, -most), expected) << length << " " << shift;
        }
      }
    }
    scorer.forget();
  }
}

}  // namespace
}  // namespace pgk::test
