// Sessions and prepared targets, under a measure that only this test has. It shows that the search
// needs nothing but search/measure.h: its scores are integers, and its characters are trigrams.
#include <future>
#include <map>
#include <random>

#include "devices.h"
#include "engine/client/bookmark.h"
#include "runtime/cores.h"
#include "search/cpu/filter.h"

namespace pgk::test {
namespace {

using search::Pair;

// The negative of a distance: how many characters the two texts do not share.
template <class Text>
double score_of(const Text& a, const Text& b) {
  std::map<typename Text::value_type, int> surplus;
  for (const auto& character : a) ++surplus[character];
  for (const auto& character : b) --surplus[character];
  int distance = 0;
  for (const auto& [character, count] : surplus) distance += std::abs(count);
  return -distance;
}

class Unshared final : public search::Measure {
 public:
  void validate() const override {}
  search::Traits traits() const override { return {.lowest_score = -1000, .highest_score = 0}; }
  search::Costs costs(const search::Workload& /*workload*/) const override { return {}; }
  double share_reaching(double /*cutoff*/) const override { return 1; }
  std::unique_ptr<search::CpuMatcher> cpu_matcher(
      Context& context, const search::TiledTargets& targets) const override {
    return std::make_unique<Matcher>(context, targets);
  }

 private:
  struct TileBound {
    static int spare(const search::Tile& /*tile*/, int /*length*/, int /*prefix*/, double cutoff) {
      return static_cast<int>(-cutoff);
    }
  };

  struct Matcher : search::CpuMatcher {
    Matcher(Context& context, const search::TiledTargets& targets)
        : tiles(targets.tiles()), bitmaps(search::make_bitmaps(context, targets)) {}
    std::unique_ptr<search::TaskMatcher> begin(search::CpuTask& task) const override {
      return std::make_unique<TaskMatcher>(task, *this);
    }
    std::span<const search::Tile> tiles;
    Buffer<search::TileBitmaps> bitmaps;
  };

  struct TaskMatcher : search::TaskMatcher {
    TaskMatcher(search::CpuTask& task, const Matcher& matcher)
        : task(task), tiles(matcher.tiles), filter(task, matcher.bitmaps) {}
    void match(uint32_t index) override {
      search::Survivors survivors;
      filter.apply(index, tiles[index], TileBound(), survivors);
      search::score_survivors(task, tiles[index], tiles[index].targets, survivors,
                              search::KeepAll(), [&](size_t i, uint32_t target, double /*cutoff*/) {
                                return score_of(task.queries[task.first + survivors.places[i]],
                                                task.targets[target]);
                              });
    }
    search::CpuTask& task;
    std::span<const search::Tile> tiles;
    search::SignatureFilter filter;
  };
};

// Random words, each as its trigrams. A trigram is a character of four bytes.
struct Words {
  Words(size_t count, std::string_view letters) : trigrams(count) {
    std::mt19937 random(count);
    for (std::vector<std::string>& word : trigrams) {
      std::string spelt;
      for (size_t length = 3 + random() % 4; spelt.size() < length;)
        spelt += letters[random() % letters.size()];
      std::string bytes;
      for (size_t i = 0; i + 3 <= spelt.size(); ++i)
        bytes += '\x80' + word.emplace_back(spelt, i, 3);
      strings.add(bytes);
    }
  }
  Side side() const { return {strings.column()}; }

  std::vector<std::vector<std::string>> trigrams;
  Strings strings;
};

using Row = std::tuple<uint32_t, uint32_t, double>;

std::vector<Row> by_query(const std::vector<Pair>& pairs) {
  std::vector<Row> rows;
  rows.reserve(pairs.size());
  for (const Pair& pair : pairs) rows.emplace_back(pair.query, pair.target, pair.score);
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return std::get<0>(row); });
  return rows;
}

class Sessions : public testing::Test {
 protected:
  void SetUp() override { context_.pause(); }

  std::vector<Row> expected(const Words& queries, double cutoff, size_t k) const {
    std::vector<Pair> pairs;
    for (uint32_t query = 0; query < queries.trigrams.size(); ++query) {
      std::vector<Pair> own;
      for (uint32_t target = 0; target < words_.trigrams.size(); ++target) {
        const double score = score_of(queries.trigrams[query], words_.trigrams[target]);
        if (score >= cutoff) own.push_back({query, target, score});
      }
      std::ranges::stable_sort(own, std::greater(), &Pair::score);
      own.resize(std::min(k, own.size()));
      pairs.insert(pairs.end(), own.begin(), own.end());
    }
    return by_query(pairs);
  }

  struct Caller {
    explicit Caller(Sessions& test)
        : context(test.cores_, [] {}),
          scanner(test.targets_.measure().cpu_scanner(context, test.targets_)),
          session(context, test.targets_, 100) {}
    SharedContext context;
    std::unique_ptr<search::Scanner> scanner;
    search::Session session;
  };

  Cores cores_;
  SharedContext context_{cores_, [] {}};
  const std::vector<uint8_t> widths_ = std::vector<uint8_t>(kByteValues, 4);
  const Unshared measure_{};
  const Words words_{900, "abc"};
  const search::PreparedTargets targets_{context_, measure_, {widths_}, words_.side(), 100};
};

// The queries have letters, and so trigrams, that no target has.
TEST_F(Sessions, SeveralCallersAskManyBatchesOfTheSameTargets) {
  const auto call = [&](size_t count) {
    Caller caller(*this);
    for (const auto& [cutoff, k] :
         {std::pair{-2.0, search::kEvery}, {-1000, 3}, {-4, 200}, {0, 1}}) {
      const Words queries(count++, "abcabcx");
      caller.session.ask({queries.side(), cutoff, k});
      const std::vector<Row> found = by_query(take_all(caller.session, *caller.scanner, 50));
      EXPECT_FALSE(found.empty());
      EXPECT_EQ(found, expected(queries, cutoff, k));
    }
  };
  std::vector<std::future<void>> callers;
  for (const size_t count : {20, 30, 40})
    callers.push_back(std::async(std::launch::async, call, count));
  for (std::future<void>& caller : callers) caller.get();
}

TEST_F(Sessions, AReaderGoesOnInANewSessionWithoutLosingOrRepeatingAPair) {
  const Words queries(40, "abc");
  for (const uint32_t k : {2U, 150U, search::kEvery}) {
    engine::Bookmark bookmark;
    bookmark.begin({queries.side(), -3, k});
    std::vector<Pair> read;
    size_t sessions = 0;
    for (bool done = false; !done; ++sessions) {
      Caller caller(*this);
      caller.session.ask(bookmark.rest());
      std::vector<Pair> slot(k == 2 ? 5 : 97);
      for (const size_t before = read.size(); read.size() == before && !done;) {
        const std::span<Pair> fresh =
            bookmark.pass(std::span(slot).first(caller.session.take(*caller.scanner, slot)));
        read.insert(read.end(), fresh.begin(), fresh.end());
        done = caller.session.is_done();
      }
    }
    EXPECT_GT(sessions, 10);
    EXPECT_EQ(by_query(read), expected(queries, -3, k));
  }
}

TEST_F(Sessions, AScanThatFailsIsRepeatedByAnotherScanner) {
  struct Failing : search::Scanner {
    void scan(const search::Scan& scan) override {
      const Pair wrong{0, 0, 0};
      scan.consume({&wrong, 1});
      throw std::bad_alloc();
    }
    uint64_t pairs_scored() const override { return 0; }
  } failing;
  const Words queries(30, "abc");
  Caller caller(*this);
  caller.session.ask({queries.side(), -2});
  EXPECT_THROW(take_all(caller.session, failing, 50), std::bad_alloc);
  EXPECT_EQ(by_query(take_all(caller.session, *caller.scanner, 50)),
            expected(queries, -2, SIZE_MAX));
}

}  // namespace
}  // namespace pgk::test
