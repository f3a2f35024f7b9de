#include <numeric>

#include "runtime/cores.h"
#include "search_samples.h"

namespace pgk::test {
namespace {

using search::Membership;

constexpr double kCutoff = 0.9;

// Two families of ids that sort among each other, some twice, and texts like nothing else.
struct Ids {
  explicit Ids(size_t count) {
    std::mt19937 random(1);
    for (size_t i = 0; i < count; ++i) {
      std::u32string text = i % 3 == 0 ? U"INV-2026-" : U"INV-wxyz/";
      for (const char digit : std::to_string(100'000 + random() % (2 * count))) text += digit;
      if (i % 50 == 0)
        std::generate(text.begin() + 4, text.end(), [&] { return 'a' + random() % 26; });
      texts.push_back(text);
      strings.add(to_bytes(text));
      blocks.add(i % 7 == 0 ? "few" : "most");
    }
  }

  std::vector<std::u32string> texts;
  Strings strings;
  Strings blocks;
};

PGK_ON_EACH_DEVICE(Clusters);

TEST_P(Clusters, OfTextsThatAllResembleEachOtherAreConnectedComponents) {
  static const Ids ids(3000);
  static const std::vector<uint32_t> expected =
      naive_components(ids.texts.size(), [](size_t a, size_t b) {
        return (a % 7 == 0) == (b % 7 == 0) &&
               naive_jaro_winkler(ids.texts[a], ids.texts[b], 0.1, false) >= kCutoff;
      });
  const measures::ClustersJob job{{jaro_winkler::Measure(), test_encoding()},
                                  {ids.strings.column(), ids.blocks.column()},
                                  kCutoff};
  std::vector<uint32_t> firsts;
  for (const Membership& membership : run<Membership>(job, false))
    firsts.push_back(membership.first);
  EXPECT_EQ(firsts, expected);
  EXPECT_GT(std::ranges::count(expected, expected[1]), 1000);
  EXPECT_GT(std::set(expected.begin(), expected.end()).size(), 50);
}

TEST(ClusterWork, GrowsWithTheTextsAndNotWithTheirPairs) {
  struct Counting : search::Scanner {
    Counting(std::unique_ptr<Scanner> scanner, size_t& compared)
        : scanner(std::move(scanner)), compared(compared) {}
    void scan(const search::Scan& scan) override {
      for (const Range range : scan.ranges) compared += range.size();
      scanner->scan(scan);
    }
    uint64_t pairs_scored() const override { return 0; }
    std::unique_ptr<Scanner> scanner;
    size_t& compared;
  };
  struct Discarding : Sink {
    std::span<std::byte> reserve() override { return room; }
    void commit(size_t /*bytes*/) override {}
    alignas(Membership) std::array<std::byte, 4096> room{};
  } sink;

  constexpr size_t kCount = 20'000;
  Strings ids;
  for (size_t i = 0; i < kCount; ++i) ids.add("INV-2026-" + std::to_string(100'000 + i));
  Cores cores;
  SharedContext context(cores, [] {});
  const jaro_winkler::Measure measure;
  const search::PreparedTargets targets(context, measure, test_encoding(), {ids.column()}, kCount);
  size_t compared = 0;
  search::write_clusters(
      context, targets,
      [&](const search::TiledTargets& tiled) {
        return std::make_unique<Counting>(measure.cpu_scanner(context, tiled), compared);
      },
      kCount, kCutoff, sink);
  EXPECT_LT(compared, 200 * kCount);
}

}  // namespace
}  // namespace pgk::test
