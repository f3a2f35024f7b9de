#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "devices.h"
#include "runtime/cores.h"

namespace pgk::test {
namespace {

using Picks = std::vector<std::pair<uint32_t, uint32_t>>;

struct Table {
  std::vector<double> scores;
  std::vector<int32_t> groups;
  std::vector<uint8_t> scored;
  std::vector<uint8_t> grouped;
};

enum class Order { kShuffled, kFalling, kRising };

// PostgreSQL's order.
bool is_less(double a, double b) { return std::isnan(b) ? !std::isnan(a) : a < b; }

Table make_table(size_t count, uint32_t groups, Order order) {
  std::mt19937 random(1);
  const std::vector<double> special{NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0};
  std::vector<std::pair<int32_t, double>> entries(count);
  for (auto& [group, score] : entries) {
    group = static_cast<int32_t>(random() % groups) - 1;
    score = random() % 200 == 0 ? special[random() % special.size()]
                                : static_cast<double>(random() % 500) - 250;
  }
  if (order != Order::kShuffled) {
    std::ranges::sort(entries, [](auto a, auto b) {
      return a.first != b.first ? a.first < b.first : is_less(a.second, b.second);
    });
  }
  if (order == Order::kFalling) std::ranges::reverse(entries);

  Table table;
  for (const auto& [group, score] : entries) {
    table.groups.push_back(group);
    table.scores.push_back(score);
  }
  for (size_t i = 0; i < ceil_div(count, 8); ++i) {
    table.scored.push_back(random() % 8 == 0 ? random() : 0xff);
    table.grouped.push_back(random() % 8 == 0 ? random() : 0xff);
  }
  return table;
}

Picks naive_picks(const Table& table, const std::vector<int32_t>* wanted, size_t k) {
  std::map<int32_t, std::vector<uint32_t>> members;
  std::vector<std::pair<uint32_t, int32_t>> listed;
  for (uint32_t i = 0; i < table.groups.size(); ++i) {
    if (!Presence{table.grouped}.has(i)) continue;
    if (wanted == nullptr && !members.contains(table.groups[i]))
      listed.emplace_back(i, table.groups[i]);
    members[table.groups[i]].push_back(i);
  }
  for (uint32_t i = 0; wanted != nullptr && i < wanted->size(); ++i)
    listed.emplace_back(i, (*wanted)[i]);

  const Presence scored{table.scored};
  Picks picks;
  for (const auto& [number, group] : listed) {
    std::vector<uint32_t> ranked = members[group];
    std::ranges::stable_sort(ranked, [&](uint32_t a, uint32_t b) {
      return scored.has(a) && (!scored.has(b) || is_less(table.scores[b], table.scores[a]));
    });
    ranked.resize(std::min(k, ranked.size()));
    for (const uint32_t i : ranked)
      picks.emplace_back(number, scored.has(i) ? i : i | top_k::kUnscored);
  }
  return picks;
}

Picks pairs_of(const std::vector<top_k::Pick>& picks) {
  Picks pairs;
  for (const top_k::Pick& pick : picks) pairs.emplace_back(pick.group, pick.position);
  return pairs;
}

PGK_ON_EACH_DEVICE(TopK);

TEST_P(TopK, PicksTheBestOfEachGroup) {
  const std::vector<int32_t> wanted{3, -1, 77, 3, 0, 1'000'000};
  for (const uint32_t groups : {1, 100, 30'000}) {
    for (const Order order : {Order::kShuffled, Order::kFalling, Order::kRising}) {
      const Table table = make_table(70'000, groups, order);
      for (const uint32_t k : {1U, 10U, UINT32_MAX}) {
        top_k::Job job{{column_of(table.scores), {table.scored}, true},
                       {column_of(table.groups), {table.grouped}},
                       {},
                       true,
                       k};
        EXPECT_EQ(pairs_of(run<top_k::Pick>(job, false)), naive_picks(table, nullptr, k))
            << groups << ", k " << k;
        job.wanted = {column_of(wanted)};
        job.all_groups = false;
        EXPECT_EQ(pairs_of(run<top_k::Pick>(job)), naive_picks(table, &wanted, k))
            << groups << ", k " << k;
      }
    }
  }
}

// As picks that number the groups from 0, of a table whose objects are their own positions.
Picks look_up(const top_k::RankedGroups& ranked, top_k::Question question, size_t bytes) {
  Picks picks;
  for (bool is_last = false; !is_last;) {
    const top_k::Answer answer = ranked.answer(question, bytes);
    EXPECT_LE(answer.size_bytes(), bytes + 20);
    const auto* position = reinterpret_cast<const uint32_t*>(answer.objects.view().bytes.data());
    for (uint32_t i = 0; i < answer.counts.size(); ++i) {
      for (uint32_t rank = 0; rank < answer.counts[i]; ++rank)
        picks.emplace_back(question.from.group + i, *position++);
    }
    question.from = answer.next;
    is_last = answer.is_last;
  }
  return picks;
}

Picks without_unscored(Picks picks) {
  std::erase_if(picks, [](auto pick) { return (pick.second & top_k::kUnscored) != 0; });
  return picks;
}

Picks numbered_from_zero(Picks picks) {
  std::map<uint32_t, uint32_t> numbers;
  for (auto& pick : picks)
    pick.first = numbers.try_emplace(pick.first, numbers.size()).first->second;
  return picks;
}

TEST_P(TopK, RankedGroupsGiveTheSameInAnswersOfAnySize) {
  const std::vector<int32_t> wanted{3, -1, 77, 3, 0, 1'000'000};
  std::vector<uint32_t> positions(70'000);
  std::iota(positions.begin(), positions.end(), 0);
  Cores cores;
  SharedContext context(cores, [] {});
  for (const uint32_t groups : {1, 100, 30'000}) {
    const Table table = make_table(positions.size(), groups, Order::kShuffled);
    const top_k::Table columns{{column_of(table.scores), {table.scored}, true},
                               {column_of(table.groups), {table.grouped}},
                               column_of(positions)};
    std::vector<top_k::Pick> picks = run<top_k::Pick>(columns.job());
    const top_k::RankedGroups ranked(context, columns, picks);
    for (const uint32_t k : {1U, 10U, UINT32_MAX}) {
      top_k::Question some{.all_groups = false, .k = k};
      some.wanted.append(column_of(wanted), 0, wanted.size());
      const Picks of_some = without_unscored(naive_picks(table, &wanted, k));
      const Picks of_all = without_unscored(numbered_from_zero(naive_picks(table, nullptr, k)));
      for (const size_t bytes : {1, 100, 50'000}) {
        EXPECT_EQ(look_up(ranked, some, bytes), of_some) << groups << ", k " << k;
        EXPECT_EQ(look_up(ranked, {.k = k}, bytes), of_all) << groups << ", k " << k;
      }
    }
  }
}

TEST_P(TopK, OrdersEachTypeOfScore) {
  Strings groups;
  for (int i = 0; i < 4; ++i) groups.add("one group");
  const auto ranked = [&](const auto& scores, bool floating) {
    return pairs_of(run<top_k::Pick>(
        top_k::Job{{column_of(scores), {}, floating}, {groups.column()}, {}, true, 4}));
  };
  const Picks expected{{0, 2}, {0, 3}, {0, 0}, {0, 1}};
  EXPECT_EQ(ranked(std::vector<int16_t>{-1, INT16_MIN, INT16_MAX, 0}, false), expected);
  EXPECT_EQ(ranked(std::vector<int32_t>{-1, INT32_MIN, INT32_MAX, 0}, false), expected);
  EXPECT_EQ(ranked(std::vector<int64_t>{-1, INT64_MIN, INT64_MAX, 0}, false), expected);
  EXPECT_EQ(ranked(std::vector<float>{-1e-45F, -INFINITY, NAN, INFINITY}, true), expected);
}

TEST_P(TopK, LowestFirstKeepsTiesInOrderAndUnscoredEntriesLast) {
  const std::vector<double> scores{NAN, 0.0, -INFINITY, -0.0, -5};
  const std::vector<uint8_t> scored{0b01111};
  const std::vector<int32_t> groups(scores.size(), 9);
  const top_k::Job job{{column_of(scores), {scored}, true, true}, {column_of(groups)}, {}, true, 5};
  EXPECT_EQ(pairs_of(run<top_k::Pick>(job)),
            (Picks{{0, 2}, {0, 1}, {0, 3}, {0, 0}, {0, 4 | top_k::kUnscored}}));
}

}  // namespace
}  // namespace pgk::test
