#include "engine/protocol/protocol.h"

#include "engine/daemon/resident.h"
#include "runtime/cores.h"
#include "search_samples.h"

namespace pgk::test {
namespace {

class Discard : public Sink {
 public:
  std::span<std::byte> reserve() override { return batch_; }
  void commit(size_t /*bytes*/) override {}

 private:
  Memory memory_;
  Buffer<std::byte> batch_{memory_, 4 * kKiB};
};

struct Sent {
  explicit Sent(const engine::ToEngine& message) {
    const engine::Encoder encoder = engine::encode(message);
    packet = encoder.packet;
    shared = {memory, encoder.shared_bytes};
    for (const auto& [bytes, offset] : encoder.placements)
      std::ranges::copy(bytes, shared.data() + offset);
  }
  std::string packet;
  Memory memory;
  Buffer<std::byte> shared;
};

class Protocol : public testing::Test {
 protected:
  std::vector<engine::ToEngine> messages() const {
    const Column numbers = column_of(numbers_);
    return {engine::Request{.function = "dedup"},
            engine::Taken{},
            texts_.matrix(),
            engine::OpenSearch{texts_.comparison(), texts_.targets(), 50},
            engine::OpenSearch{records_.comparison(), records_.targets(), 20},
            search::Batch{texts_.queries(), 0.8},
            search::Batch{records_.queries(), 0.5, 3},
            measures::ClustersJob{records_.comparison(), records_.targets(), 0.8},
            dedup::Job{texts_.targets().texts},
            dedup::Job{numbers},
            top_k::Job{{numbers}, {numbers}, {numbers}, false, 2},
            binom::Job{numbers_, numbers_},
            look_up_message(),
            engine::KeepGroups{{"name", 5, {6, 7}}, table()},
            engine::KeepTargets{
                {"name"}, texts_.comparison(), texts_.targets(), texts_.targets().texts}};
  }

  top_k::Table table() const {
    return {{column_of(numbers_)}, {column_of(numbers_)}, column_of(numbers_)};
  }

  engine::LookUp look_up_message() const {
    engine::LookUp message;
    message.question = {.all_groups = false, .k = 2, .from = {1, 1}};
    message.question.wanted.append(column_of(numbers_), 0, numbers_.size());
    return message;
  }

  static void look_up(const engine::KeepGroups& keep, const top_k::Question& question,
                      Context& context) {
    keep.validate();
    const Buffer<top_k::Pick> picks(context.memory, keep.table.groups.size());
    SpanSink sink(std::as_writable_bytes(std::span(picks)));
    keep.table.job().run(context, sink);
    top_k::RankedGroups(context, keep.table, picks.first(sink.used / sizeof(top_k::Pick)))
        .answer(question, kKiB);
  }

  void search_resident(const engine::KeepTargets& keep, Context& context) const {
    keep.validate();
    Cores cores;
    const engine::ResidentTargets resident(keep, std::make_shared<engine::Account>(cores, [] {}));
    search::Session session(context, resident.prepared(), 0);
    session.ask({texts_.queries(), 0.7, 2});
    resident.ids_of(take_all(
        session, *resident.comparison().scanner<Context>(context, resident.prepared()), 100));
  }

  // A search's message is tried with the other half of each sample.
  void obey(const engine::ToEngine& message, Context& context) const {
    if (const auto* job = std::get_if<engine::Job>(&message)) {
      std::visit([](const auto& kind) { kind.validate(); }, *job);
      context.memory.admit(engine::estimate(*job).memory.most);
      Discard sink;
      return engine::run(*job, context, sink);
    }
    if (const auto* asking = std::get_if<engine::LookUp>(&message))
      return look_up({{}, table()}, asking->question, context);
    if (const auto* keep = std::get_if<engine::KeepGroups>(&message))
      return look_up(*keep, look_up_message().question, context);
    if (const auto* keep = std::get_if<engine::KeepTargets>(&message))
      return search_resident(*keep, context);
    const auto* const asked = std::get_if<search::Batch>(&message);
    const auto* const opened = std::get_if<engine::OpenSearch>(&message);
    require(asked != nullptr || opened != nullptr, "nothing to run");
    const Side& given = asked != nullptr ? asked->queries : opened->targets;
    const Sample& sample = given.field_count == 1 ? texts_ : records_;
    const engine::OpenSearch open =
        opened != nullptr ? *opened : engine::OpenSearch{sample.comparison(), sample.targets(), 50};
    open.comparison.validate(open.targets);
    const search::PreparedTargets targets(context, open.comparison.measure(),
                                          open.comparison.encoding, open.targets,
                                          open.expected_queries);
    search::Session session(context, targets, open.expected_queries);
    session.ask(asked != nullptr ? *asked : search::Batch{sample.queries(), 0.7, 2});
    take_all(session, *targets.measure().cpu_scanner(context, targets), 100);
  }

 private:
  Sample texts_{{"texts", 50, 50, 300, {0, 5, 70}}};
  Sample records_{{"records",
                   20,
                   20,
                   5,
                   {0, 5},
                   {},
                   {{}, {Scored::kTrigrams, 2}, {Scored::kEditSimilarity, 1, 0.5}},
                   3}};
  std::vector<int64_t> numbers_{3, 1, 4, 1, 5, 9, 2, 6};
};

TEST_F(Protocol, MessagesSurviveTheTrip) {
  for (const engine::ToEngine& message : messages()) {
    const Sent sent(message);
    const Sent again(engine::decode<engine::ToEngine>(sent.packet, sent.shared));
    EXPECT_EQ(again.packet, sent.packet);
    EXPECT_TRUE(std::ranges::equal(again.shared, sent.shared));
  }
}

// Whatever the engine accepts, it runs. Under the sanitizers, this shows that it stays in bounds.
TEST_F(Protocol, DamagedMessagesAreRefusedOrHarmless) {
  std::mt19937 random(1);
  Cores cores;
  size_t refused = 0;
  size_t ran = 0;
  for (const engine::ToEngine& message : messages()) {
    for (int round = 0; round < 1500; ++round) {
      Sent sent(message);
      for (size_t damage = 1 + random() % 3; damage > 0; --damage) {
        const size_t kind = random() % 16;
        if (kind == 0) {
          sent.packet.resize(1 + random() % (sent.packet.size() + 8));
        } else if (kind < 8 && !sent.shared.empty()) {
          sent.shared[random() % sent.shared.size()] = static_cast<std::byte>(random());
        } else {
          char& byte = sent.packet[random() % sent.packet.size()];
          byte = static_cast<char>(kind % 2 == 0 ? random() : byte ^ 1 << random() % 8);
        }
      }
      try {
        SharedContext context(cores, [] {});
        obey(engine::decode<engine::ToEngine>(sent.packet, sent.shared), context);
        ++ran;
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_GT(ran, 1000);
}

}  // namespace
}  // namespace pgk::test
