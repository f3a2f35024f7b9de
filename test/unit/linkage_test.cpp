// Linkage finds the pairs that scoring them all would, and the same entities on every device.
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "devices.h"
#include "linkage/row_scorer.h"
#include "linkage/weights.h"
#include "measures/record/lists/tuning.h"

namespace pgk::test {
namespace {

// Every third row is the one before it, with a slip and a blank; and every fifth lives with it.
struct People {
  static constexpr uint32_t kFields = 5;

  explicit People(size_t count) {
    std::mt19937 random(1);
    const auto word = [&](size_t kinds, size_t size, std::string_view letters) {
      const size_t kind = random() % kinds;
      std::mt19937 own(kind * (random() % 2) + size);
      std::string made;
      while (made.size() < size) made += letters[own() % letters.size()];
      return made;
    };
    const std::string_view letters = "abcdefghiklmnoprstu";
    std::array<std::string, kFields> row;
    for (size_t i = 0; i < count; ++i) {
      const bool is_again = i % 3 == 2;
      if (!is_again && (i % 5 != 4)) {
        row[1] = word(5000, 8, letters);
        row[3] = std::to_string(random() % 90) + " ";
        row[3] += word(5000, 9, letters) + " road";
      }
      if (!is_again) {
        row[0] = word(300, 6, letters);
        const size_t day = random();
        row[2] = std::to_string(19400101 + day % 60 * 10000 + day / 60 % 12 * 100 + day / 720 % 28);
        row[4] = word(40, 7, letters);
      }
      std::array<std::string, kFields> typed = row;
      if (is_again) {
        typed[random() % kFields][3] = 'x';
        typed[random() % kFields].clear();
      }
      for (const std::string& text : typed) texts.add(text);
      order.push_back(i);
    }
  }

  linkage::Table table() const { return {texts.column(), {}, kFields}; }

  Strings texts;
  std::vector<uint32_t> order;
};

#ifdef __OPTIMIZE__
constexpr size_t kRows = 900;
#else
constexpr size_t kRows = 150;
#endif

PGK_ON_EACH_DEVICE(Linkage);

TEST_P(Linkage, SearchesFindWhatScoringEachPairDoes) {
  static const People people(kRows);
  std::array<linkage::FieldOptions, People::kFields> options;
  options[0].identifies = options[2].identifies = 1;
  const std::vector<std::byte> learnt =
      run_bytes(linkage::LearnJob{people.table(), options}, false);
  linkage::ArrayReader reader(learnt);
  reader.next<linkage::Finding>();
  const linkage::OwnedRubric rubric(reader.next_model());
  linkage::RowScorer scorer([] {});
  const Side records{
      scorer.records(*rubric, people.table()), {}, static_cast<uint32_t>(rubric->record_width())};

  // The first device's model must be every other's.
  static const auto all = [&] {
    Pacer pacer([] {});
    measures::PairScorer texts(linkage::utf8_encoding(), pacer);
    std::vector<double> weights;
    weights.reserve(kRows * kRows);
    for (size_t pair = 0; pair < kRows * kRows; ++pair) {
      weights.push_back(
          linkage::weight_of_records(rubric->rules, records.texts, pair / kRows, pair % kRows,
                                     [&](const measures::Formula& formula, Bytes a, Bytes b) {
                                       return texts.score(formula, a, b);
                                     }));
    }
    return weights;
  }();
  for (const double penalty : {0.0, 1e10}) {
    record::lists::tile_penalty = penalty;
    for (const double cutoff : {-6.0, 0.0, 12.0}) {
      std::map<size_t, double> expected;
      std::map<size_t, double> found;
      for (size_t pair = 0; pair < all.size(); ++pair) {
        if (all[pair] >= cutoff) expected[pair] = all[pair];
      }
      for (const search::Pair& pair : run_search(rubric->comparison(), records, {records, cutoff}))
        EXPECT_TRUE(found.emplace(pair.query * kRows + pair.target, pair.score).second);
      EXPECT_EQ(found, expected) << cutoff;
      EXPECT_GT(expected.size(), kRows / 2);
      EXPECT_EQ(effort.listed_queries > 0, penalty > 0);
    }
  }
  record::lists::tile_penalty = 1;
}

TEST_P(Linkage, FindsTheSameEntitiesInAnyMemory) {
  static const People people(8 * kRows);
  const auto leaders = [&](bool ample) {
    const std::vector<std::byte> result =
        run_bytes(linkage::EntitiesJob{{people.table(), people.order}}, ample);
    linkage::ArrayReader reader(result);
    reader.next<linkage::Finding>();
    const std::span<const uint32_t> found = reader.next<uint32_t>();
    return std::vector(found.begin(), found.end());
  };
  static const std::vector<uint32_t> first = leaders(true);
  EXPECT_EQ(leaders(GetParam().gpu), first);
  size_t right = 0;
  for (size_t row = 0; row < first.size(); ++row)
    right += first[row] == (row % 3 == 2 ? row - 1 : row) ? 1 : 0;
  EXPECT_GT(right, first.size() * 95 / 100);
}

// The first run writes the file that LEARNT_MODEL names, and each later one compares with it.
TEST_P(Linkage, LearnsTheBitsOfAnotherMachine) {
  const char* const path = std::getenv("LEARNT_MODEL");
  if (path == nullptr) GTEST_SKIP() << "needs two machines: scripts/test arm64";
  static const People people(8 * kRows);
  const std::vector<std::byte> result = run_bytes(linkage::LearnJob{people.table()}, true);
  linkage::ArrayReader reader(result);
  reader.next<linkage::Finding>();
  const linkage::Model model = reader.next_model();
  std::ostringstream own;
  own << std::hexfloat << model.header.prior << ' ' << model.header.if_unidentified;
  for (const auto& [at_least, weight, of_matches, of_others] : model.levels)
    own << ' ' << at_least << ' ' << weight << ' ' << of_matches << ' ' << of_others;
  for (const linkage::Note& note : model.notes)
    own << ' ' << note.text.offset << ':' << note.number;

  if (!std::filesystem::exists(path)) std::ofstream(path) << own.str();
  std::string other;
  std::getline(std::ifstream(path), other);
  EXPECT_EQ(own.str(), other);
  EXPECT_GT(model.levels.size(), 2 * People::kFields);
}

TEST(Weights, ArithmeticIsAccurateAndProbabilitiesNeverFall) {
  double before = 0;
  for (int step = -70 * 1024; step < 70 * 1024; ++step) {
    const double weight = step * linkage::kFinestWeight;
    const double probability = linkage::probability_of(weight);
    ASSERT_NEAR(power_of_two(weight) / std::exp2(weight), 1, 1e-15);
    ASSERT_NEAR(linkage::weight_of(std::exp2(weight)), weight, 1e-11);
    ASSERT_GE(probability, before);
    before = probability;
  }
  EXPECT_EQ(before, 1);
  EXPECT_EQ(linkage::least_weight_for(0.5), 0);
  EXPECT_EQ(linkage::least_weight_for(0.8), 2);
}

}  // namespace
}  // namespace pgk::test
