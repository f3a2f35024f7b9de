#include "postgres/engine/residence.h"

#include "postgres/engine/placement.h"
#include "postgres/support/settings.h"
#include "search/estimate.h"
#include "search/scan.h"

namespace pgk::postgres {
namespace {

using engine::kLongestResidentValue;
using search::Pair;

// Less is read and ranked in about the time of a trip to the engine.
constexpr size_t kLeastUnreadBytes = 16 * kKiB;

// From PostgreSQL: what step() returns, or false if it failed in a way that a call without
// residents might not.
template <class Step>
bool unless_unavailable(const Step& step) {
  return call_cpp([&] {
    try {
      return step();
    } catch (const EngineUnavailable&) {
    } catch (const engine::SearchEvicted&) {
    } catch (const Error& error) {
      if (error.code != sqlstate::kOutOfMemory) throw;
    }
    return false;
  });
}

// Runs step(link) on a call that has been admitted. It never waits for memory: the call without
// residents can do that, and they then give way to it.
template <class Step>
void in_engine(engine::Request request, const engine::ToEngine& opening, const Step& step) {
  request.may_wait = false;
  Placement placement = place_in_engine(std::move(request), opening);
  const JobInEngine counted;
  try {
    step(placement);
  } catch (const engine::Disconnected&) {
    placement.link->report_lost_engine();
  }
  give_back(std::move(placement.link));
}

// As many keys from `first` on as a packet holds. One that is too long to be kept is no group's.
ShortColumn next_keys(const top_k::Groups& wanted, size_t first) {
  ShortColumn keys;
  for (size_t i = first; i < wanted.size() && keys.size_bytes() < engine::kPacketValueBytes; ++i) {
    if (wanted.present.has(i) && wanted.keys[i].size() <= kLongestResidentValue) {
      keys.append(wanted.keys, i);
    } else {
      keys.append_null();
    }
  }
  return keys;
}

}  // namespace

bool is_worth_keeping(size_t unread_bytes) {
  return keeps_resident() && unread_bytes >= kLeastUnreadBytes;
}

engine::Find Residence::next_find() {
  return {std::string(name_.bytes()), !std::exchange(has_asked_, true), device_setting() != kGpu,
          device_setting() != kCpu};
}

engine::ResidentName Residence::full_name() const {
  const std::span<const Oid> relations = name_.toast_relations();
  return {std::string(name_.bytes()), MyDatabaseId, {relations.begin(), relations.end()}};
}

template <class Answer>
std::optional<Answer> Residence::inquire(const engine::ToEngine& message) {
  engine::ToBackend answer;
  give_back(borrow_link(IfAbsent::kStart, [&](Link& link) { answer = link.inquire(message); }));
  if (const auto* missing = std::get_if<engine::Missing>(&answer)) {
    room_ = missing->room;
    return std::nullopt;
  }
  return engine::expect<Answer>(std::move(answer));
}

bool Residence::look_up(SqlCall& call, const top_k::Groups* wanted, uint32_t k, TakeAnswer take) {
  return unless_unavailable([&] {
    top_k::Cursor at;
    for (bool is_done = false; !is_done;) {
      top_k::Question question{.all_groups = wanted == nullptr, .k = k, .from = at};
      const uint32_t first = wanted == nullptr ? 0 : std::exchange(question.from.group, 0);
      if (wanted != nullptr) question.wanted = next_keys(*wanted, first);
      const auto answer = inquire<top_k::Answer>(engine::LookUp{next_find(), std::move(question)});
      if (!answer) return false;
      call_postgres([&] { take(*answer, at); });
      at = {first + answer->next.group, answer->next.rank};
      is_done = wanted == nullptr ? answer->is_last : at.group == wanted->size();
    }
    record(call, {kept_on_gpu_,
                  seconds_keeping_ ? "all groups were ranked" : "a look-up needs no kernel"});
    return true;
  });
}

std::optional<engine::TargetsOutline> Residence::find_targets() {
  std::optional<engine::TargetsOutline> outline;
  unless_unavailable([&] {
    outline = inquire<engine::TargetsOutline>(engine::FindTargets{next_find()});
    return true;
  });
  return outline;
}

bool Residence::search(SqlCall& call, const measures::Comparison& comparison,
                       const engine::TargetsOutline& outline, const search::Batch& batch,
                       TakePairs take) {
  return unless_unavailable([&] {
    const Estimate estimate =
        search::estimate_resident_session(comparison.measure(), {outline.entries, outline.bytes},
                                          outline.share_in_one_block, outline.on_gpu, batch);
    in_engine({.function = function_, .estimate = estimate},
              engine::SearchShared{std::string(name_.bytes()), batch}, [&](Placement& placement) {
                const size_t capacity = placement.grant.slot_bytes / sizeof(Pair);
                const auto room = std::make_unique_for_overwrite<Pair[]>(capacity);
                placement.link->search_shared(placement.copier());
                engine::Pairs taken;
                while (!taken.last) {
                  taken = placement.link->take_pairs({room.get(), capacity});
                  if (taken.last) placement.link->close_search();
                  call_postgres([&] { take({room.get(), taken.count}, taken.ids.view()); });
                }
                record(call, std::move(taken.usage));
              });
    return true;
  });
}

bool Residence::keep(const top_k::Table& table, bool fits_gpu) {
  return unless_unavailable([&] {
    const engine::KeepGroups message{full_name(), table};
    return message.fits_packets() && send_to_keep(message, table.estimate(), fits_gpu);
  });
}

bool Residence::keep(const measures::Comparison& comparison, const Side& targets, const Column& ids,
                     bool has_fields) {
  return unless_unavailable([&] {
    const engine::KeepTargets message{full_name(), comparison, targets, ids, has_fields};
    const size_t bytes =
        prepared_bytes(targets.size(), targets.field_count, targets.texts.bytes.size()) +
        targets.blocks.size_bytes() + ids.size_bytes();
    return message.fits_packets() && send_to_keep(message, {.memory = {bytes, bytes}}, true);
  });
}

bool Residence::send_to_keep(const engine::ToEngine& message, const Estimate& estimate,
                             bool fits_gpu) {
  if (engine::encode(message).shared_bytes + estimate.memory.least > room_) return false;
  in_engine({.function = function_, .may_use_gpu = fits_gpu, .estimate = estimate}, message,
            [&](Placement& placement) {
              const engine::Usage usage =
                  placement.link->run(placement.copier(), [](std::span<const std::byte>) {});
              seconds_keeping_ = usage.kernel_seconds;
              kept_on_gpu_ = usage.on_gpu;
            });
  return true;
}

void Residence::record(SqlCall& call, engine::Usage usage) const {
  usage.reason += seconds_keeping_ ? "; the stored arrays are resident from now on"
                                   : "; the stored arrays were resident";
  usage.kernel_seconds += seconds_keeping_.value_or(0);
  call.record(usage);
}

}  // namespace pgk::postgres
