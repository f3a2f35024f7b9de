#include "engine/daemon/resident_calls.h"

namespace pgk::engine {
namespace {

// Returns answer(resident), or Missing.
template <class Kind, class Answer>
ToBackend use(Engine& engine, Connection& connection, const Find& find, const Answer& answer) {
  // The backend asks again, and finds the next engine.
  if (engine.retiring) throw Disconnected();
  const std::shared_ptr<const Resident> found = engine.residents.find(find.name);
  const auto* const resident = dynamic_cast<const Kind*>(found.get());
  require(resident == found.get(), "a resident of another kind");
  if (!find.is_new_use) return resident ? answer(*resident) : ToBackend(Missing{});

  // The call fails if it needs a GPU and there is none, which it is for a Request to report.
  const auto check = [&] { connection.throw_if_hung_up(); };
  if (!find.may_use_cpu && !engine.gpu.wait_until_open(check).usable) return Missing{};
  if (!resident || (resident->awaits_gpu && find.may_use_gpu && engine.gpu.is_ready())) {
    const Missing missing = engine.residents.count_miss(find.name, connection.invitation);
    if (!resident || missing.room >= resident->preparing_bytes) return missing;
  }
  engine.residents.count_hit(find.name);
  return answer(*resident);
}

Done share_out(Engine& engine, std::unique_ptr<Call> call, std::shared_ptr<Resident> resident) {
  Done done{call->usage()};
  call.reset();
  engine.residents.add(std::move(resident));
  return done;
}

}  // namespace

ToBackend look_up(Engine& engine, Connection& connection, const LookUp& message) {
  return use<ResidentGroups>(engine, connection, message.find, [&](const ResidentGroups& groups) {
    return ToBackend(groups.ranked->answer(message.question, kPacketValueBytes));
  });
}

ToBackend find_targets(Engine& engine, Connection& connection, const FindTargets& message) {
  return use<ResidentTargets>(engine, connection, message, [](const ResidentTargets& targets) {
    return ToBackend(targets.outline());
  });
}

Done keep(Engine& engine, std::unique_ptr<Call> call, const KeepGroups& message) {
  const top_k::Table& table = message.table;
  message.validate();
  require(table.estimate().memory.least <= call->context.memory.share(),
          "it is larger than was announced");

  const auto resident = std::make_shared<ResidentGroups>(message.name, call->account);
  {
    Context& context = call->context;
    const Buffer<top_k::Pick> picks(context.memory, table.groups.size());
    SpanSink sink(std::as_writable_bytes(std::span(picks)));
    call->compute([&](auto& device) { table.job().run(device, sink); },
                  [&] { return sink.used == 0; });
    call->on_cpu([&] {
      resident->ranked.emplace(context, table, picks.first(sink.used / sizeof(top_k::Pick)));
    });
  }
  return share_out(engine, std::move(call), resident);
}

Done keep(Engine& engine, std::unique_ptr<Call> call, const KeepTargets& message) {
  message.validate();
  const size_t given = call->input().size() + call->context.memory.share();
  const auto resident =
      call->on_cpu([&] { return std::make_shared<ResidentTargets>(message, call->account); });
  resident->preparing_bytes = given;
  if (resident->awaits_gpu && call->may_use_gpu() && engine.gpu.is_ready())
    resident->settle_on_gpu(engine.gpu);
  engine.tokens.publish(message.name.bytes, resident);
  return share_out(engine, std::move(call), resident);
}

}  // namespace pgk::engine
