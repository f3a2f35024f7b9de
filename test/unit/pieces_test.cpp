// The search of edit distances by an index on pieces.
#include <set>

#include "measures/edit/pieces/cuts.h"
#include "runtime/cores.h"
#include "search_samples.h"

namespace pgk::test {
namespace {

using enum Scored;
using search::Pair;
using Row = std::tuple<uint32_t, double, uint32_t>;  // query, -score, target

class ByPieces : public testing::Test {
 protected:
  ByPieces() { edit::tile_cost_factor = 1e15; }
  ~ByPieces() override { edit::tile_cost_factor = 1; }

  // Each query's best `keep`, or all.
  static std::vector<Row> best(std::vector<Row> rows, size_t keep) {
    std::ranges::sort(rows);
    std::map<uint32_t, size_t> counts;
    std::erase_if(rows,
                  [&](const Row& row) { return keep > 0 && ++counts[std::get<0>(row)] > keep; });
    return rows;
  }

  // A sample's two sides, and a scan of them that a test may change.
  struct Prepared {
    Prepared(Context& context, Sample& sample)
        : sample(sample),
          comparison(sample.comparison()),
          targets(context, comparison.measure(), comparison.encoding, sample.targets(),
                  sample.left.size()),
          entries(targets.preparation().list_queries(context, sample.queries())),
          queries(targets.preparation().prepare(context, sample.queries(), entries, {})),
          ranges(targets.blocks_of(context, queries)),
          cutoffs(queries.size()),
          scanner(comparison.measure().cpu_scanner(context, targets)),
          scan{.queries = queries,
               .ranges = ranges,
               .part = Range::of(0, queries.size()),
               .cutoffs = cutoffs,
               .spare_pairs = 100} {}

    std::vector<Row> expected() const {
      std::vector<Row> rows;
      for (uint32_t query = scan.part.begin; query < scan.part.end; ++query) {
        const DistinctText& own = queries.texts[query];
        for (uint32_t target = ranges[query].begin; target < ranges[query].end; ++target) {
          const DistinctText& other = targets.texts().texts[target];
          const double score = sample.scores()[queries.position(own.entry) * sample.right.size() +
                                               targets.texts().position(other.entry)];
          if (score >= cutoffs[query] && scan.lengths.contains(own.length) &&
              scan.prefixes.contains(common_head(own.head, other.head)))
            rows.emplace_back(own.entry, -score, other.entry);
        }
      }
      return best(rows, scan.keep);
    }

    std::vector<Row> found() {
      std::vector<Row> rows;
      progress = 0;
      scan.consume = [&](std::span<const Pair> pairs) {
        for (const Pair& pair : pairs) rows.emplace_back(pair.query, -pair.score, pair.target);
      };
      scan.advance = [&](double step) { progress += step; };
      scanner->scan(scan);
      return best(rows, scan.keep);
    }

    void check(double cutoff) {
      std::ranges::fill(cutoffs, cutoff);
      const std::vector<Row> rows = expected();
      EXPECT_EQ(found(), rows) << sample.recipe.name << " at " << cutoff << ", keep " << scan.keep;
    }

    Sample& sample;
    const measures::Comparison comparison;
    const search::PreparedTargets targets;
    const Buffer<Entry> entries;
    const DistinctTexts queries;
    Buffer<Range> ranges;
    std::vector<double> cutoffs;
    const std::unique_ptr<search::Scanner> scanner;
    search::Scan scan;
    std::atomic<double> progress = 0;
  };

  static Recipe codes(Scored scored) {
    return {.name = "codes",
            .left = 300,
            .right = 2000,
            .alphabet = 10,
            .lengths = {10},
            .scored = scored};
  }

  Cores cores;
  SharedContext context{cores, [] {}};
};

// All that one more edit makes of them. No letter of a target is a 0.
std::set<std::u32string> edited(const std::set<std::u32string>& texts) {
  std::set<std::u32string> all = texts;
  for (const std::u32string& text : texts) {
    for (size_t at = 0; at <= text.size(); ++at) {
      all.insert(std::u32string(text).insert(at, 1, 0));
      if (at == text.size()) break;
      all.insert(std::u32string(text).erase(at, 1));
      all.insert(std::u32string(text).replace(at, 1, 1, 0));
      std::u32string swapped = text;
      if (at > 0) std::swap(swapped[at - 1], swapped[at]);
      all.insert(swapped);
    }
  }
  return all;
}

// The target's letters all differ, so no probe meets it by luck.
TEST_F(ByPieces, EveryWayToEditATargetHasAProbe) {
  for (const auto& [most, longest] : {std::pair{0, 4}, {1, 9}, {2, 13}, {3, 11}, {4, 7}}) {
    for (int length = 0; length <= longest; ++length) {
      Strings texts;
      texts.add(std::string("abcdefghijklm", length));
      const edit::Measure measure;
      const search::PreparedTargets targets(context, measure, test_encoding(), {texts.column()}, 1);
      const Symbols symbols = targets.texts().view()[0];
      const std::u32string target(symbols.begin(), symbols.end());
      std::set<std::u32string> queries{target};
      for (int edits = 0; edits < most; ++edits) queries = edited(queries);

      for (const bool swaps : {false, true}) {
        const edit::Cuts cuts(context, {.swaps = swaps}, targets.texts(), -most);
        std::set<uint64_t> keys;
        cuts.for_keys(0, [&](uint64_t key) { keys.insert(key); });
        std::vector<std::vector<edit::Probe>> probes;
        for (int size = 0; size <= length + most; ++size)
          probes.push_back(cuts.probes(size).value_or(std::vector<edit::Probe>()));
        for (const std::u32string& query : queries) {
          const int distance = (swaps ? naive_osa_distance : naive_distance)(query, target);
          const std::vector<Symbol> spelt(query.begin(), query.end());
          const auto finds_it = [&](const edit::Probe& probe) {
            return probe.edits <= distance && keys.contains(probe.key(0, spelt));
          };
          ASSERT_TRUE(distance > most || std::ranges::any_of(probes[query.size()], finds_it))
              << testing::PrintToString(spelt) << " of " << length << ", swaps " << swaps;
        }
      }
    }
  }
}

TEST_F(ByPieces, NoPairIsLostOrRepeated) {
  for (const Scored scored : {kEditDistance, kEditSimilarity, kOsaDistance, kOsaSimilarity}) {
    for (Recipe recipe : std::vector<Recipe>{
             codes(scored),
             {"many lengths", 200, 800, 26, {0, 1, 2, 3, 5, 7, 9, 12, 16, 21, 30, 45}},
             {"crowds", 100, 3000, 2, {3, 11, 12}},
             {"long", 30, 60, 20, {9, 64, 65, 300}},
             {"blocks", 200, 600, 8, {4, 9}, {}, {}, 5}}) {
      recipe.scored = scored;
      Sample sample(recipe);
      Prepared prepared(context, sample);
      const bool is_distance = scored == kEditDistance || scored == kOsaDistance;
      // The last is served by the index of a lower one.
      for (const double cutoff :
           is_distance ? std::vector<double>{0, -1, -2, -3, -4, -5, -1}
                       : std::vector<double>{1, 0.99, 0.9, 0.8, 0.75, 2.0 / 3, 0.85}) {
        for (const uint32_t keep : {0, 1, 5}) {
          prepared.scan.keep = keep;
          prepared.check(cutoff);
          EXPECT_LE(prepared.progress, 1 + 1e-9);
        }
      }
    }
  }
}

TEST_F(ByPieces, TheyScoreFewerPairsThanTilesUnlessMemoryIsShort) {
  Sample sample(codes(kEditDistance));
  const auto pairs_scored = [&](size_t bytes) {
    Cores own_cores;
    SharedContext limited(own_cores, [] {});
    limited.memory.admit(bytes);
    Prepared prepared(limited, sample);
    prepared.check(-1);
    return prepared.scanner->pairs_scored();
  };
  EXPECT_LT(2 * pairs_scored(64 * kMiB), pairs_scored(1));
}

TEST_F(ByPieces, OnlyThePairsThatAScanNamesAreFound) {
  Sample sample(codes(kOsaDistance));
  Prepared prepared(context, sample);
  prepared.scan.part = {7, prepared.scan.part.end - 9};
  prepared.scan.lengths = {9, 11};
  for (uint32_t query = 0; query < prepared.ranges.size(); ++query)
    prepared.ranges[query] = prepared.ranges[query] & Range{query, 8 * query};
  for (const Range prefixes : {search::kAnyPrefix, {0, 1}, {1, 5}}) {
    prepared.scan.prefixes = prefixes;
    for (size_t query = 0; query < prepared.cutoffs.size(); ++query)
      prepared.cutoffs[query] = query % 7 == 0 ? search::kSatisfied : -static_cast<int>(query % 3);
    const std::vector<Row> expected = prepared.expected();
    EXPECT_FALSE(expected.empty());
    EXPECT_EQ(prepared.found(), expected);
  }
}

TEST_F(ByPieces, FirstFoundSatisfiesEachQueryThatHasAPair) {
  Sample sample(codes(kOsaSimilarity));
  Prepared prepared(context, sample);
  std::ranges::fill(prepared.cutoffs, 0.8);
  const std::vector<Row> all = prepared.expected();
  prepared.scan.keep = 1;
  prepared.scan.first_found = true;
  const std::vector<Row> found = prepared.found();
  EXPECT_EQ(found.size(), best(all, 1).size());
  EXPECT_TRUE(std::ranges::includes(all, found));
  EXPECT_EQ(std::ranges::count(prepared.cutoffs, search::kSatisfied), std::ssize(found));
  EXPECT_NEAR(prepared.progress, 1, 1e-9);
}

}  // namespace
}  // namespace pgk::test
