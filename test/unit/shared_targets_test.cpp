// Several clients of one engine search targets that one of them has sent.
#include <thread>

#include "engine/client/client.h"
#include "engine/daemon/connection.h"
#include "search_samples.h"

namespace pgk::test {
namespace {

using Found = std::map<std::pair<uint32_t, uint32_t>, double>;

void copy(std::span<const std::byte> from, std::byte* to) { std::ranges::copy(from, to); }

// A client, with the engine's thread for it. When it has gone, so has all that it held.
class Backend {
 public:
  explicit Backend(engine::Engine& engine) : Backend(engine, engine::Socket::pair()) {}

  Found publish(const Sample& sample, const std::string& token, const search::Batch& batch) {
    reserve(engine::OpenSearch{sample.comparison(), sample.targets(), sample.left.size(), false,
                               token});
    client_.open_search(copy);
    return ask(batch);
  }

  Found search(const std::string& token, const search::Batch& batch) {
    reserve(engine::SearchShared{token, batch});
    client_.search_shared(copy);
    return take();
  }

  Found ask(const search::Batch& batch) {
    client_.ask(batch, copy);
    return take();
  }

 private:
  Backend(engine::Engine& engine, std::pair<engine::Socket, engine::Socket> ends)
      : server_([&engine, socket = std::move(ends.first)]() mutable {
          engine::Connection connection(engine, std::move(socket), 1);
          while (connection.answer_next()) {
          }
        }),
        client_(std::move(ends.second), [](int /*descriptor*/) {}) {
    client_.greet();
  }

  void reserve(const engine::ToEngine& opening) {
    const Estimate estimate{.memory = {4 * kMiB, 4 * kMiB}, .result_bytes = 4 * kKiB};
    room_.resize(client_.reserve({.may_use_gpu = false, .estimate = estimate}, opening).slot_bytes /
                 sizeof(search::Pair));
  }

  Found take() {
    Found found;
    for (engine::Pairs taken; !taken.last;) {
      taken = client_.take_pairs(room_);
      for (const search::Pair& pair : std::span(room_).first(taken.count))
        found[{pair.query, pair.target}] = pair.score;
    }
    return found;
  }

  std::jthread server_;
  engine::Client client_;
  std::vector<search::Pair> room_;
};

class SharingTargets : public testing::Test {
 protected:
  SharingTargets() {
    engine.memory.set_limit(64 * kMiB);
    for (uint32_t query = 0; query < sample.left.size(); ++query) {
      for (uint32_t target = 0; target < sample.right.size(); ++target) {
        const double score = sample.score(sample.left[query], sample.right[target]);
        if (score >= batch.cutoff) expected[{query, target}] = score;
      }
    }
  }

  engine::Engine engine;
  const Sample sample{{"names", 100, 1000, 20, {5, 9, 14}}};
  const search::Batch batch{sample.queries(), 0.8};
  Found expected;
};

TEST_F(SharingTargets, TheyLastAndAreCountedUntilTheirLastSessionEnds) {
  std::optional<Backend> first(std::in_place, engine);
  std::optional<Backend> second(std::in_place, engine);
  EXPECT_EQ(first->publish(sample, "token", batch), expected);
  EXPECT_EQ(second->search("token", batch), expected);
  first.reset();
  EXPECT_EQ(second->ask(batch), expected);
  EXPECT_EQ(Backend(engine).search("token", batch), expected);

  auto held = engine.tokens.find("token");
  second.reset();
  EXPECT_GT(engine.memory.used(), held->prepared().texts().symbols.size_bytes());
  EXPECT_LT(engine.memory.used(), kMiB);
  held.reset();
  EXPECT_EQ(engine.memory.used(), 0);
  EXPECT_THROW(Backend(engine).search("token", batch), engine::SearchEvicted);
}

TEST_F(SharingTargets, SessionsSearchThemAtOnce) {
  Backend first(engine);
  first.publish(sample, "token", batch);
  const std::jthread others([&] {
    for (int i = 0; i < 10; ++i) EXPECT_EQ(Backend(engine).search("token", batch), expected);
  });
  for (int i = 0; i < 10; ++i) EXPECT_EQ(first.ask(batch), expected);
}

TEST_F(SharingTargets, NobodyFindsThoseThatHaveNoToken) {
  Backend first(engine);
  first.publish(sample, "", batch);
  EXPECT_THROW(Backend(engine).search("", batch), engine::SearchEvicted);
}

}  // namespace
}  // namespace pgk::test
