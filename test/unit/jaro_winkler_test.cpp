#include <deque>
#include <numeric>
#include <tuple>

#include "jaro_winkler_samples.h"
#include "measures/jaro_winkler/scalar.h"

namespace pgk::test {
namespace {

using namespace jaro_winkler;  // NOLINT(google-build-using-namespace)
using search::Membership;
using search::Pair;
using Row = std::tuple<uint32_t, double, uint32_t>;  // left, -score, right: the order of `best`

std::deque<Sample>& samples() {
  const std::vector<size_t> names{0, 1, 2, 3, 5, 7, 8, 9, 11, 12, 13, 14, 15, 16, 17, 21};
  const std::vector<size_t> boundaries{0,  1,  7,   16,  17,  31,  32,  33,  63,
                                       64, 65, 127, 128, 129, 255, 256, 257, 600};
  const std::vector<Recipe> recipes{
      {"names", 300, 2200, 26, names},
      {"three letters, textbook", 150, 700, 3, names, {0.25, true}},
      {"no bonus, thousands of symbols", 150, 700, 70000, {1, 2, 3, 4, 30}, {0, false}},
      {"word boundaries", 70, 150, 20, boundaries},
      {"word boundaries, many symbols", 70, 100, 400, boundaries, {0.2, false}},
      {"one row", 1, 3000, 26, names},
      {"one column", 3000, 1, 26, names},
      {"tiny", 3, 4, 4, names},
      {"blocks", 500, 1500, 26, names, {}, {}, 200},
      {"records", 150, 700, 26, names, {}, {1, 2.5, 0.3}},
      {"records in blocks, long fields",
       70,
       200,
       200,
       {0, 5, 9, 40, 70, 300},
       {0.25, true},
       {1, 1},
       3},
      {"one field", 40, 100, 5, names, {}, {0.1}},
      {"twenty fields", 40, 100, 9, {2, 6}, {}, std::vector<double>(20, 3.0)},
      {"extreme weights", 40, 100, 9, names, {}, {1e-300, 1e300, 1}},
      {"denormal weights", 40, 100, 9, names, {}, {5e-324, 1e-323}},
  };
  static std::deque<Sample> all(recipes.begin(), recipes.end());
  return all;
}

std::vector<Row> expected_rows(Sample& sample, double cutoff, size_t k) {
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

std::vector<Row> rows_of(const std::vector<Pair>& pairs) {
  std::vector<Row> rows;
  rows.reserve(pairs.size());
  for (const Pair& pair : pairs) rows.emplace_back(pair.query, -pair.score, pair.target);
  return rows;
}

// Round cutoffs, and one that some pair scores exactly.
std::vector<double> cutoffs_for(Sample& sample) {
  const auto close =
      std::ranges::find_if(sample.scores(), [](double score) { return score > 0.8 && score < 1; });
  return {0.7, 0.9, 1, close == sample.scores().end() ? 0.8 : *close};
}

PGK_ON_EACH_DEVICE(JaroWinkler);

TEST_P(JaroWinkler, MatrixHasEveryScore) {
  for (Sample& sample : samples()) {
    if (!sample.recipe.weights.empty() || sample.recipe.blocks > 0) continue;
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

TEST_P(JaroWinkler, JoinLosesNoPair) {
  for (Sample& sample : samples()) {
    std::vector<double> cutoffs = cutoffs_for(sample);
    if (sample.scores().size() < 200'000) cutoffs.push_back(0);
    for (const double cutoff : cutoffs) {
      std::vector<Row> found = rows_of(run_search(sample.comparison(), sample.targets(),
                                                  {sample.queries(), cutoff}, cutoff != 0.7));
      std::ranges::stable_sort(found, {}, [](const Row& row) { return std::get<0>(row); });
      EXPECT_EQ(found, expected_rows(sample, cutoff, SIZE_MAX))
          << sample.recipe.name << " at " << cutoff;
    }
  }
}

TEST_P(JaroWinkler, BestRanksByScoreThenPosition) {
  for (Sample& sample : samples()) {
    for (const auto& [k, cutoff] :
         {std::pair{1U, 0.0}, {1, 0.9}, {7, 0}, {200, 0.55}, {UINT32_MAX, 0.75}}) {
      std::vector<Row> found = rows_of(
          run_search(sample.comparison(), sample.targets(), {sample.queries(), cutoff, k}, k != 7));
      std::ranges::stable_sort(found, {}, [](const Row& row) { return std::get<0>(row); });
      EXPECT_EQ(found, expected_rows(sample, cutoff, k)) << sample.recipe.name << ", k " << k;
    }
  }
}

TEST_P(JaroWinkler, FirstFoundGivesOnePairForEachQueryThatHasAny) {
  for (Sample& sample : samples()) {
    std::vector<uint32_t> found;
    for (const Pair& pair :
         run_search(sample.comparison(), sample.targets(), {sample.queries(), 0.8, 1, true})) {
      found.push_back(pair.query);
      EXPECT_GE(pair.score, 0.8);
      EXPECT_EQ(pair.score, sample.scores()[pair.query * sample.right.size() + pair.target]);
    }
    std::ranges::sort(found);
    std::vector<uint32_t> expected;
    for (const Row& row : expected_rows(sample, 0.8, 1)) expected.push_back(std::get<0>(row));
    EXPECT_EQ(found, expected) << sample.recipe.name;
  }
}

TEST_P(JaroWinkler, ClustersAreConnectedComponents) {
  constexpr double kMinScore = 0.88;
  static const std::vector<std::vector<uint32_t>> expected = [&] {
    std::vector<std::vector<uint32_t>> all;
    for (const Sample& sample : samples()) {
      std::vector<uint32_t>& firsts = all.emplace_back(sample.right.size());
      std::iota(firsts.begin(), firsts.end(), 0);
      for (size_t a = 0; a < firsts.size(); ++a) {
        for (size_t b = 0; b < a; ++b) {
          if (firsts[a] == firsts[b] || sample.score(sample.right[a], sample.right[b]) < kMinScore)
            continue;
          const auto [low, high] = std::minmax({firsts[a], firsts[b]});
          std::ranges::replace(firsts, high, low);
        }
      }
    }
    return all;
  }();
  for (size_t i = 0; i < expected.size(); ++i) {
    const measures::ClustersJob job{samples()[i].comparison(), samples()[i].targets(), kMinScore};
    std::vector<uint32_t> firsts;
    for (const Membership& membership : run<Membership>(job, false)) {
      firsts.push_back(membership.first);
      ASSERT_EQ(membership.size, std::ranges::count(expected[i], membership.first));
    }
    EXPECT_EQ(firsts, expected[i]) << samples()[i].recipe.name;
  }
}

// Large enough for rounds on the host, and for windows, bands and full buffers on the GPU.
TEST_P(JaroWinkler, ShortMemoryChangesNothing) {
  if (GetParam().simd_level != targets().front().simd_level)
    GTEST_SKIP() << "the same on all targets";
  const Sample sample({"large", 20'000, 50'000, 26, {9, 12, 14}});
  for (const search::Batch& batch :
       {search::Batch{sample.queries(), 0.9}, {sample.queries(), 0.85, 3}}) {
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

TEST_P(JaroWinkler, MoreThanABatchOfPairsArrives) {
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

TEST(JaroWinklerEstimate, BlocksCutTheWork) {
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
    return search::estimate_session(Measure(), side, {side, 0.7}, side.size()).cpu_seconds;
  };
  EXPECT_LT(seconds(many.column()), seconds({}) / 100);
  EXPECT_EQ(seconds(one.column()), seconds({}));
}

TEST(JaroWinklerScalar, AgreesWithTheDefinition) {
  ScalarScorer scorer;
  const auto bytes = [](const std::string& text) {
    return Bytes(reinterpret_cast<const uint8_t*>(text.data()), text.size());
  };
  for (Sample& sample : samples()) {
    if (!sample.recipe.weights.empty()) continue;
    for (size_t i = 0; i < sample.scores().size(); i += 7) {
      const Sample::Text& left = sample.left[i / sample.right.size()].fields[0];
      const Sample::Text& right = sample.right[i % sample.right.size()].fields[0];
      if (!left || !right || sample.scores()[i] < 0) continue;
      const std::string a = to_bytes(*left);
      const std::string b = to_bytes(*right);
      ASSERT_EQ(scorer.score(sample.recipe.scoring, test_encoding(), bytes(a), bytes(b)),
                sample.scores()[i]);
    }
  }
}

TEST(JaroWinklerScore, FastDivisionRoundsAsDivisionDoes) {
  for (int a = 1; a <= int{kMaxLength}; a += a < 200 ? 1 : 97) {
    for (int b = 1; b <= 64; ++b) {
      for (int matches = 0; matches <= std::min(a, b); ++matches) {
        for (int swapped = 0; swapped <= matches; ++swapped) {
          const Scoring scoring{0.1, true};
          ASSERT_EQ(
              score_by(scoring, FastDivisor{a}, FastDivisor{b}, FastDivisor{matches}, swapped, 0),
              score(scoring, a, b, {matches, swapped}, 0));
        }
      }
    }
  }
}

// A pair's own score is the hardest cutoff that the bound must let it reach.
TEST(JaroWinklerBound, AllowsEveryPairAtItsOwnScore) {
  std::vector<int> lengths(40);
  std::iota(lengths.begin(), lengths.end(), 1);
  lengths.insert(lengths.end(), {100, 255, 1000, 65534, 65535});
  for (const Scoring scoring : {Scoring{0.1, false},
                                {0.1, true},
                                {0, false},
                                {0.25, false},
                                {0.25, true},
                                {0.2499999, true}}) {
    for (const int a : lengths) {
      for (const int b : lengths) {
        for (int matches = std::min(a, b); matches >= 0; matches -= 1 + matches / 50) {
          for (int prefix = 0; prefix <= std::min(matches, kMaxPrefix); ++prefix) {
            const Bound bound(scoring, score(scoring, a, b, {matches, 0}, prefix), prefix);
            ASSERT_TRUE(bound.allows(a, b, matches) && bound.fewest_matches(a, b) <= matches)
                << a << ' ' << b << ' ' << matches << ' ' << prefix;
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace pgk::test
