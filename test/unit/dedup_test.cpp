#include <random>
#include <set>

#include "devices.h"

namespace pgk::test {
namespace {

std::vector<uint64_t> naive_repeats(const Column& values) {
  std::set<std::pair<bool, std::string>> seen;
  std::vector<uint64_t> words(ceil_div(values.size(), 64));
  for (size_t i = 0; i < values.size(); ++i) {
    const bool is_new =
        seen.emplace(values.is_null(i), std::string(values[i].begin(), values[i].end())).second;
    if (!is_new) words[i / 64] |= uint64_t{1} << i % 64;
  }
  return words;
}

PGK_ON_EACH_DEVICE(Dedup);

TEST_P(Dedup, FindsRepeatsOfAnyWidth) {
  std::mt19937 random(1);
  for (const uint32_t width : {1, 2, 3, 4, 5, 8, 16, 100}) {
    for (const size_t count : {0, 1, 63, 64, 65, 1000, 40'001}) {
      // Few byte values, the extremes among them: no pattern of bits may be special.
      std::vector<uint8_t> bytes(count * width);
      for (size_t i = 0; i < bytes.size(); ++i)
        bytes[i] = width < 3 ? random() : i % width % 9 == 8 ? 0 : random() % 3 - 1;
      const Column values{bytes, {}, width};
      EXPECT_EQ(run<uint64_t>(dedup::Job{values}), naive_repeats(values))
          << width << " x " << count;
    }
  }
}

TEST_P(Dedup, TellsNullFromEmpty) {
  std::mt19937 random(1);
  Strings strings;
  for (int i = 0; i < 5000; ++i) {
    random() % 50 == 0 ? strings.add_null()
                       : strings.add(std::string(random() % 40, static_cast<char>(random() % 20)));
  }
  EXPECT_EQ(run<uint64_t>(dedup::Job{strings.column()}), naive_repeats(strings.column()));
}

TEST_P(Dedup, WorksInPassesWhenMemoryIsShort) {
  std::mt19937 random(1);
  std::vector<uint64_t> values(300'000);
  for (uint64_t& value : values) value = uint64_t{random() % 1'000'000} << 32;
  const dedup::Job job{column_of(values)};
  ASSERT_LT(2 * job.estimate().memory.least, job.estimate().memory.most);
  static const std::vector<uint64_t> expected = naive_repeats(job.values);
  EXPECT_EQ(run<uint64_t>(job, false), expected);
}

}  // namespace
}  // namespace pgk::test
