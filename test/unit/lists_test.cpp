// A search of records by lists finds just what scoring every pair does.
#include <deque>

#include "measures/record/lists/field.h"
#include "measures/record/lists/route.h"
#include "runtime/parallel.h"
#include "search_samples.h"

namespace pgk::test {
namespace {

using enum Scored;
namespace lists = record::lists;

std::deque<Sample>& samples() {
  const std::vector<size_t> names{0, 1, 3, 5, 6, 8, 13};
  const std::vector<FieldRecipe> floors{{kJaroWinkler, 1, 0.85},
                                        {kEditSimilarity, 1, 1},
                                        {kTrigrams, 1, 0.3},
                                        {kEditSimilarity, 2, 0.7},
                                        {kJaro, 0.5, 0.8}};
  const std::vector<FieldRecipe> slopes{{kJaroWinkler}, {kEditSimilarity, 2}, {kTrigrams}};
  const std::vector<FieldRecipe> steps{
      {.steps = {{0, -2.5}, {0.8, 1}, {0.9, 4.25}, {1, 7}}},
      {.scored = kEditDistance, .steps = {{-1e9, -3}, {-2, 0.5}, {-1, 2}, {0, 6}}},
      {.scored = kTrigrams, .steps = {{0, -0.1}, {0.4, 3}}},
      {.scored = kEditSimilarity, .steps = {{0, -1}, {0.5, -0.5}, {1, 0}}}};
  std::vector<Recipe> recipes{
      {"floors", 150, 900, 26, names, {}, floors},
      {"floors, few values", 100, 700, 3, {0, 1, 2, 3}, {}, floors},
      {"slopes", 150, 900, 12, names, {}, slopes},
      {"slopes, any prefix scores 1", 80, 300, 2, {5, 6, 9}, {0.25, true}, slopes},
      {"steps", 150, 900, 8, names, {}, steps},
      {"blocks", 200, 900, 12, names, {}, floors, 5},
      {"long fields, many symbols", 40, 120, 400, {3, 30, 70, 200, 300}, {}, slopes},
      {"one field", 60, 200, 5, names, {}, {{kEditSimilarity}}},
      {"more fields than have lists", 40, 100, 9, {2, 6}, {}, std::vector(18, floors[0])},
      {"extreme weights", 40, 100, 9, names, {}, {{kJaro, 1e-300}, {kJaro, 1e300}, {kJaro}}},
      {.name = "a NULL scores much",
       .left = 100,
       .right = 600,
       .alphabet = 6,
       .lengths = names,
       .fields = floors,
       .missing = 0.75},
  };
#ifndef __OPTIMIZE__
  // Such a build is many times as slow.
  for (Recipe& recipe : recipes) {
    recipe.left = std::min<size_t>(recipe.left, 40);
    recipe.right = std::min<size_t>(recipe.right, 100);
  }
#endif
  static std::deque<Sample> all(recipes.begin(), recipes.end());
  return all;
}

// While it lives, tiles seem so many times as slow as they are.
class TilePenalty {
 public:
  explicit TilePenalty(double times) { lists::tile_penalty = times; }
  ~TilePenalty() { lists::tile_penalty = 1; }
};

constexpr double kProhibitive = 1e10;

PGK_ON_EACH_DEVICE(Lists);

TEST_P(Lists, LoseNoPairAndGiveNoneTwice) {
  const TilePenalty penalty(kProhibitive);
  for (Sample& sample : samples()) {
    const auto exactly = std::ranges::find_if(sample.scores(), [&](double score) {
      return score > sample.cutoff(0.75) && score < sample.cutoff(1);
    });
    ASSERT_NE(exactly, sample.scores().end()) << sample.recipe.name;
    search::Effort all;
    for (const double cutoff : {sample.cutoff(0.45), sample.cutoff(0.6), sample.cutoff(0.9),
                                sample.cutoff(1), *exactly}) {
      EXPECT_EQ(rows_by_query(
                    run_search(sample.comparison(), sample.targets(), {sample.queries(), cutoff})),
                expected_rows(sample, cutoff, SIZE_MAX))
          << sample.recipe.name << " at " << cutoff;
      all = all + effort;
    }
    EXPECT_GT(all.listed_queries, sample.left.size() / 4) << sample.recipe.name;
  }
}

TEST_P(Lists, FindTheBest) {
  const TilePenalty penalty(kProhibitive);
  search::Effort all;
  for (Sample& sample : samples()) {
    for (const auto& [k, strictness] : {std::pair{1U, 0.0}, {1, 0.7}, {3, 0}, {7, 0.55}}) {
      const double cutoff = sample.cutoff(strictness);
      EXPECT_EQ(rows_by_query(run_search(sample.comparison(), sample.targets(),
                                         {sample.queries(), cutoff, k})),
                expected_rows(sample, cutoff, k))
          << sample.recipe.name << ", k " << k;
      if (strictness == 0) all = all + effort;
    }
  }
  // With no cutoff, only a match can complete a route.
  EXPECT_GT(all.listed_queries, 0);
  EXPECT_GT(all.tiled_queries, 0);
}

TEST_P(Lists, FindOnePairForEachQueryThatHasAny) {
  const TilePenalty penalty(kProhibitive);
  for (Sample& sample : samples()) {
    const double cutoff = sample.cutoff(0.6);
    std::vector<uint32_t> found;
    for (const auto& [query, minus_score, target] : rows_by_query(run_search(
             sample.comparison(), sample.targets(), {sample.queries(), cutoff, 1, true}))) {
      found.push_back(query);
      EXPECT_GE(-minus_score, cutoff);
      EXPECT_EQ(-minus_score, sample.scores()[query * sample.right.size() + target]);
    }
    std::vector<uint32_t> expected;
    for (const Row& row : expected_rows(sample, cutoff, 1)) expected.push_back(std::get<0>(row));
    EXPECT_EQ(found, expected) << sample.recipe.name;
  }
}

TEST_P(Lists, GiveTheSameClusters) {
  const TilePenalty penalty(kProhibitive);
  const Sample& sample = samples().front();
  static const std::vector<uint32_t> expected = naive_components(
      sample.right.size(),
      [&](size_t a, size_t b) { return sample.score(sample.right[a], sample.right[b]) >= 0.5; });
  std::vector<uint32_t> firsts;
  for (const search::Membership& membership :
       run<search::Membership>(measures::ClustersJob{sample.comparison(), sample.targets(), 0.5}))
    firsts.push_back(membership.first);
  EXPECT_EQ(firsts, expected);
}

TEST_P(Lists, FindNoCloseValuesWhereAllAreTooShort) {
  const AsIfLarge large;
  const measures::Comparison comparison = samples().front().comparison();
  with_scanner(
      comparison, samples().front().targets(),
      [&](Context& context, const search::TiledTargets& targets, search::Scanner& /*scanner*/) {
        lists::ListedField field(context, targets,
                                 std::get<record::Measure>(comparison.choice).rules, 3);
        field.values.fill_lists(context);
        const std::unique_ptr<lists::Device> device = lists::cpu_device(context, targets);
        field.make_searchable(context, *device, 0);
        const auto found = field.search(context, field.values, 0.99, SIZE_MAX);
        EXPECT_TRUE(found && found->empty());
      });
}

TEST_P(Lists, LoseNoPairOfASelfJoinWhereverItGoesOn) {
  constexpr double kCutoff = 0.5;
  const TilePenalty penalty(kProhibitive);
  const AsIfLarge large;
  const Sample& sample = samples().front();
  with_scanner(
      sample.comparison(), sample.targets(),
      [&](Context& context, const search::TiledTargets& targets, search::Scanner& scanner) {
        const DistinctTexts& texts = targets.texts();
        const Buffer<Range> ranges = parallel_map(context, texts.size(), [&](size_t query) {
          return Range::of(query + 1, texts.size());
        });
        std::vector<double> cutoffs(texts.size(), kCutoff);
        for (const size_t tenth : {0, 3, 4, 7, 9, 5, 1}) {
          for (const size_t size : {1, 9}) {
            const size_t first = tenth * texts.size() / 10;
            std::vector<search::Pair> expected;
            for (size_t query = first; query < first + size; ++query) {
              for (size_t target = query + 1; target < texts.size(); ++target) {
                const auto [a, b] = std::pair(texts.texts[query].entry, texts.texts[target].entry);
                const double score =
                    sample.score(sample.right[texts.position(a)], sample.right[texts.position(b)]);
                if (score >= kCutoff) expected.push_back({a, b, score});
              }
            }
            std::vector<search::Pair> found;
            scanner.scan({.queries = texts,
                          .ranges = ranges,
                          .part = Range::of(first, first + size),
                          .cutoffs = cutoffs,
                          .spare_pairs = search::kPairBatch,
                          .consume =
                              [&](std::span<const search::Pair> pairs) {
                                found.insert(found.end(), pairs.begin(), pairs.end());
                              },
                          .advance = [](double /*step*/) {}});
            std::vector<Row> found_rows = rows_of(found);
            std::vector<Row> expected_rows = rows_of(expected);
            std::ranges::sort(found_rows);
            std::ranges::sort(expected_rows);
            EXPECT_EQ(found_rows, expected_rows) << "from " << first;
          }
        }
        EXPECT_GT(scanner.effort().listed_queries, 30);
      });
}

// More pairs than a batch or a turn holds, and too many to score naively.
TEST_P(Lists, AgreeWithTilesOnManyPairsAndInLittleMemory) {
  if (GetParam().simd_level != targets().front().simd_level)
    GTEST_SKIP() << "the same on all targets";
  const Sample sample({"dense",
                       4000,
                       6000,
                       3,
                       {1, 2, 3},
                       {},
                       std::vector(6, FieldRecipe{kEditSimilarity, 1, 0.6})});
  const auto rows = [&](double times, double cutoff, bool ample) {
    const TilePenalty penalty(times);
    return rows_by_query(
        run_search(sample.comparison(), sample.targets(), {sample.queries(), cutoff}, ample));
  };
  const std::vector<Row> by_tiles = rows(0, 0.3, true);
  EXPECT_EQ(effort.listed_queries, 0);
  EXPECT_GT(by_tiles.size(), search::kPairBatch);
  EXPECT_EQ(rows(kProhibitive, 0.3, true), by_tiles);
  EXPECT_GT(effort.listed_queries, 0);
  EXPECT_EQ(rows(kProhibitive, 0.7, false), rows(0, 0.7, true));
}

TEST(Route, TakesTheCheapestListsThatRuleOutAllOtherTargets) {
  const std::array<lists::Reach, 3> common{{{}, {1, 5000, 10}, {9, 90'000, 100}}};
  const std::array<lists::Reach, 2> rare{{{}, {1, 2, 100}}};
  const std::array<lists::Reach, 3> middling{{{}, {1, 30, 20}, {40, 900, 100}}};
  const lists::Reaches reaches{common, rare, middling};
  const lists::Prices prices({1, 1, 1, 0});
  const auto route = [&](int allowed) {
    return lists::find_route(reaches, {}, allowed, prices, 1);
  };
  EXPECT_EQ(route(99).depths, (lists::Depths{0, 1, 0}));
  EXPECT_EQ(route(100).depths, (lists::Depths{0, 1, 1}));
  EXPECT_EQ(route(150).depths, (lists::Depths{0, 1, 2}));
  EXPECT_EQ(route(299).depths, (lists::Depths{2, 1, 2}));
  EXPECT_TRUE(route(299).is_complete);
  EXPECT_FALSE(route(300).is_complete);
}

}  // namespace
}  // namespace pgk::test
