// A search of the index gives the rows and scores of the naive measures.
#include <ranges>

#include "index/letters.h"
#include "index_samples.h"
#include "runtime/simd.h"

namespace pgk::test {
namespace {

using index::Kind;
using Texts = std::vector<IndexInMemory::Text>;

struct NaiveMeasure {
  measures::Formula measure;
  std::vector<double> cutoffs;  // the first is the lowest score
  std::function<double(const std::u32string&, const std::u32string&)> score;
};

std::vector<NaiveMeasure> measures_of(Kind kind) {
  using Text = const std::u32string&;
  if (kind == Kind::kTrigrams) {
    return {
        {trigram::Formula(),
         {0, 0.2, 0.5, 1},
         [](Text a, Text b) { return naive_trigram_similarity(trigrams_of(a), trigrams_of(b)); }},
        {trigram::Formula{.counts_target = false}, {0, 0.6, 1}, [](Text a, Text b) {
           return naive_containment(trigrams_of(a), trigrams_of(b));
         }}};
  }
  std::vector<NaiveMeasure> all{
      {edit::Formula(), {-65535, -3, -1, 0}, [](Text a, Text b) { return -naive_distance(a, b); }},
      {edit::Formula{.is_similarity = true}, {0, 0.5, 0.75, 1}, naive_edit_similarity},
      {edit::Formula{.is_similarity = true, .swaps = true}, {0, 0.75}, naive_osa_similarity}};
  for (const jaro_winkler::Formula formula : {jaro_winkler::Formula{}, {0, false}, {0.25, true}}) {
    all.push_back({formula, {0, 0.7, 0.9, 1}, [=](Text a, Text b) {
                     return naive_jaro_winkler(a, b, formula.prefix_weight, formula.textbook);
                   }});
  }
  return all;
}

using Found = std::vector<std::pair<double, size_t>>;

Found sorted(const std::vector<index::Hit>& hits) {
  Found found;
  for (const index::Hit& hit : hits) found.emplace_back(hit.score, number_of(hit.row));
  std::ranges::sort(found);
  return found;
}

bool is_deleted(size_t number) { return number % 7 == 3 && number < 1000; }

void expect_exact(IndexInMemory& index, const Texts& texts, const NaiveMeasure& naive,
                  const std::u32string& probe, size_t memory,
                  std::optional<index::Tenant> tenant = {}) {
  Found all;
  for (size_t i = 0; i < texts.size(); ++i) {
    const IndexInMemory::Text& text = texts[i];
    if (!is_deleted(i) && (!tenant || *tenant == i % IndexInMemory::kTenants))
      all.emplace_back(text ? naive.score(probe, *text) : index::kNullLastScore, i);
  }
  std::ranges::sort(all);
  for (const double cutoff : naive.cutoffs) {
    const bool wants_all = cutoff == naive.cutoffs[0];
    Found expected = all;
    std::erase_if(expected, [&](auto pair) { return !wants_all && pair.first < cutoff; });
    for (const bool is_ordered : {false, true}) {
      const auto nulls = wants_all ? std::optional(index::kNullLastScore) : std::nullopt;
      const auto hits =
          index.search(naive.measure, probe, {is_ordered, cutoff, nulls, memory, false, tenant});
      ASSERT_TRUE(sorted(hits) == expected) << to_bytes(probe) << " at " << cutoff;
      ASSERT_TRUE(!is_ordered || std::ranges::is_sorted(hits, std::greater(), &index::Hit::score));
    }
  }
}

struct Shape {
  const char* name;
  size_t count;
  uint32_t alphabet;
  std::vector<size_t> lengths;
  size_t probes;
  size_t memory = kMiB;
  bool has_tenants = false;
};

void PrintTo(const Shape& shape, std::ostream* out) { *out << shape.name; }

class IndexSearch : public testing::TestWithParam<std::tuple<Kind, Shape>> {
  void TearDown() override { simd::level = simd::supported_level(); }
};

TEST_P(IndexSearch, EqualsTheNaiveMeasure) {
  const auto& [kind, shape] = GetParam();
  std::mt19937 random(shape.count);
  Texts texts = similar_texts(shape.count + shape.probes, shape.alphabet, shape.lengths, random);
  Texts probes(texts.end() - static_cast<ptrdiff_t>(shape.probes), texts.end());
  texts.resize(shape.count);
  if (shape.count < 10000) probes.insert(probes.end(), {U"", U"ZZZ", std::u32string(300, 'a')});

  // One large segment that has been merged, a small one, and a pending list.
  IndexInMemory index(kind, shape.has_tenants);
  for (size_t i = 0; i < texts.size(); ++i) {
    index.insert(texts[i], i);
    if (i == texts.size() / 2 || i == texts.size() * 9 / 10) index.merge_into_one(1);
    if (i == texts.size() * 19 / 20) index.merge_into_one(0);
  }
  index.clear_if(is_deleted);
  EXPECT_EQ(index.count_verified(),
            texts.size() - std::ranges::count_if(std::views::iota(0UL, texts.size()), is_deleted));

  int turn = 0;
  for (const IndexInMemory::Text& probe : probes) {
    for (const NaiveMeasure& naive : measures_of(kind)) {
      simd::level = turn++ % (simd::supported_level() + 1);
      std::optional<index::Tenant> tenant;
      // One of these has no rows.
      if (shape.has_tenants && turn % 4 != 0) tenant = random() % (IndexInMemory::kTenants + 1);
      ASSERT_NO_FATAL_FAILURE(
          expect_exact(index, texts, naive, probe.value_or(U"a"), shape.memory, tenant));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    , IndexSearch,
    testing::Combine(testing::Values(Kind::kCharacters, Kind::kTrigrams),
                     testing::Values(Shape{"names", 5000, 20, {0, 1, 5, 6, 7, 12}, 6},
                                     Shape{"little_memory", 3000, 20, {5, 6, 7}, 3, 4 * kKiB},
                                     Shape{"tenants", 3000, 6, {0, 2, 5, 6, 70}, 6, kMiB, true},
                                     Shape{"three_letters", 2000, 3, {4, 9, 33, 64}, 3},
                                     Shape{"wide", 2000, 3000, {2, 3, 8, 31}, 6},
                                     Shape{"long", 60, 40, {3, 65, 129, 192, 257, 1100}, 8},
                                     Shape{"full_stripes", 110000, 26, {7}, 1})),
    [](const auto& info) {
      return std::string(std::get<0>(info.param) == Kind::kTrigrams ? "trigrams_" : "characters_") +
             std::get<1>(info.param).name;
    });

TEST(IndexSegment, OneTextMayHaveRowsInSeveralStripes) {
  constexpr size_t kRows = 600000;
  IndexInMemory index(Kind::kCharacters);
  for (size_t i = 0; i < kRows; ++i) index.insert(U"same", i);
  index.merge_into_one(IndexInMemory::kMostSources);
  ASSERT_GT(index::read_directory(index.pages, index.meta().slots[0]).size(), 1);
  EXPECT_EQ(index.count_verified(), kRows);
  EXPECT_EQ(index.search(edit::Formula(), U"some", {.cutoff = -1}).size(), kRows);
}

TEST(IndexPending, MayBeMergedAsASearchBegins) {
  IndexInMemory index(Kind::kCharacters);
  for (size_t i = 0; i < 300; ++i) index.insert(U"same", i);
  bool is_merged = false;
  index.pages.before_read = [&](index::Block block) {
    if (block == index::kMetaBlock || std::exchange(is_merged, true)) return;
    index.merge_into_one(0);
    throw index::PageReused();
  };
  EXPECT_EQ(index.search(edit::Formula(), U"some", {.cutoff = -1}).size(), 300);
  EXPECT_EQ(index.meta().segment_count, 1);
}

TEST(IndexPosting, EncodedOrderIsTheOrderOfPostings) {
  std::mt19937 random;
  index::Features features(Kind::kCharacters, test_encoding());
  const Texts texts = similar_texts(400, 30, {0, 3, 84, 85, 254, 255, 256}, random);
  for (size_t i = 0; i < 4000; ++i) {
    std::array<std::string, 2> bytes;
    std::array<index::Posting, 2> postings{};
    std::array<std::vector<uint8_t>, 2> encoded;
    for (const int side : {0, 1}) {
      bytes[side] = to_bytes(texts[random() % texts.size()].value_or(U""));
      postings[side] = features.posting(bytes_of(bytes[side]), row_numbered(random() % (1 << 24)));
      postings[side].append_to(encoded[side], false);
    }
    ASSERT_EQ(postings[0] < postings[1], encoded[0] < encoded[1]);
  }
}

TEST(IndexSearchUnderMerges, GivesEachRowOnceAndInOrder) {
  constexpr size_t kOld = 3000;
  std::mt19937 random;
  const Texts texts = similar_texts(kOld, 5, {3, 4, 5, 9}, random);
  for (int round = 0; round < 24; ++round) {
    IndexInMemory index(Kind::kCharacters);
    for (size_t i = 0; i < kOld; ++i) {
      index.insert(texts[i], i);
      if (i % 350 == 0) index.merge_into_one(0);
    }
    const bool is_ordered = round % 2 == 0;
    const index::Request request{is_ordered, -4, index::kNullLastScore, 4 * kKiB};
    const Found expected = sorted(index.search(edit::Formula(), U"abcd", request));
    size_t next = kOld;
    std::vector<index::Hit> hits = index.search(edit::Formula(), U"abcd", request, [&] {
      if (random() % (5 << round / 4) == 0 && next < kOld + 40) {
        index.insert(U"abce", next++);
        index.merge_into_one(random() % 4);
      }
      return random() % 2 == 0;
    });
    ASSERT_GT(next, kOld + 3);
    ASSERT_TRUE(!is_ordered || std::ranges::is_sorted(hits, std::greater(), &index::Hit::score));
    std::erase_if(hits, [](const index::Hit& hit) { return number_of(hit.row) >= kOld; });
    ASSERT_TRUE(sorted(hits) == expected) << "round " << round;
  }
}

TEST(IndexVerify, CountsEachRowOnceUnderMerges) {
  IndexInMemory index(Kind::kCharacters);
  for (size_t i = 1; i <= 1050; ++i) {
    index.insert(U"same", i);
    if (i % 100 == 0) index.merge_into_one(0);
  }
  const index::Block last = index.meta().segments().back().directory;
  bool is_merged = false;
  index.pages.before_read = [&](index::Block block) {
    if (block == last && !std::exchange(is_merged, true)) index.merge_into_one(4);
  };
  EXPECT_EQ(index.count_verified(), 1050);
  EXPECT_TRUE(is_merged);
}

TEST(IndexPending, RowIsClearedWhereverAPageEnds) {
  IndexInMemory index(Kind::kCharacters);
  constexpr size_t kRows = 60;
  for (size_t i = 0; i < kRows; ++i)
    index.insert(std::u32string(index::kPageBytes - 50 + i / 2, 'a'), i);
  index.clear_if([](size_t number) { return number % 2 == 0; });
  Found expected;
  for (size_t i = 1; i < kRows; i += 2) expected.emplace_back(0, i);
  EXPECT_EQ(sorted(index.search(jaro_winkler::Formula(), U"b", {.cutoff = 0})), expected);
}

TEST(IndexMerge, InsertsMergeLittleAndNeverFillTheMetaPage) {
  constexpr size_t kPending = 16000;
  constexpr size_t kLists = 100000;
  PagesInMemory pages;
  index::Meta meta = index::empty_meta(Kind::kCharacters, false);
  size_t moved = 0;
  for (size_t list = 0; list < kLists; ++list) {
    const index::Segments sources =
        index::choose_for_insert({meta.segments().begin(), meta.segments().end()}, kPending);
    index::Segment merged{.owner = meta.next_owner++, .rows = 1, .bytes = kPending};
    for (const index::Segment& source : sources) merged.bytes += source.bytes;
    index::replace_segments(pages, meta, sources, merged, meta.next_owner++).store_in(meta);
    moved += merged.bytes;
    ASSERT_LT(merged.bytes, 2 * kMiB);
    ASSERT_LT(meta.segment_count, index::kMaxSegments);
  }
  EXPECT_LT(moved, 5 * kLists * kPending);
  size_t kept = 0;
  for (const index::Segment& segment : index::all_segments(pages, meta)) kept += segment.bytes;
  EXPECT_EQ(kept, kLists * kPending);
}

TEST(IndexLetters, CoverEveryGroupThatWasAdded) {
  std::mt19937 random;
  index::Letters letters{};
  std::vector<uint32_t> added;
  const auto is_covered = [&](uint32_t group) {
    return std::ranges::any_of(letters.groups(),
                               [&](Range range) { return range.contains(group); });
  };
  for (int i = 0; i < 500; ++i) {
    const uint32_t group = added.emplace_back(random() % 3000);
    const bool was_covered = is_covered(group);
    ASSERT_EQ(index::add_groups(letters, {group, group + 1}), !was_covered);
    ASSERT_TRUE(index::are_possible(letters) && std::ranges::all_of(added, is_covered));
  }
  EXPECT_FALSE(is_covered(3000));
}

}  // namespace
}  // namespace pgk::test
