#include "engine/daemon/search_call.h"

namespace pgk::engine {

SearchCall::OwnTargets::OwnTargets(Context& context, const OpenSearch& open,
                                   const search::Preparer& preparer)
    : comparison(context.memory, open.comparison),
      targets(context, comparison->measure(), comparison->encoding, open.targets,
              open.expected_queries, preparer) {}

std::unique_ptr<const SearchCall::OwnTargets> SearchCall::prepare(Call& call,
                                                                  const OpenSearch& open) {
  open.comparison.validate(open.targets);
  std::unique_ptr<const OwnTargets> own;
  call.compute(
      [&](auto& device) {
        own = std::make_unique<OwnTargets>(call.context, open, search::preparer(device));
      },
      [] { return true; });
  return own;
}

SearchCall::SearchCall(std::unique_ptr<Call> call, const OpenSearch& open)
    : call_(std::move(call)),
      own_(prepare(*call_, open)),
      comparison_(*own_->comparison),
      targets_(own_->targets),
      session_(call_->context, targets_, open.expected_queries) {
  if (open.is_early) scan([&] { scanner_->warm_up(open.expected_queries); });
  rest(Opened{});
}

SearchCall::SearchCall(std::unique_ptr<Call> call, std::shared_ptr<const ResidentTargets> resident,
                       const search::Batch& batch)
    : resident_(std::move(resident)),
      call_(std::move(call)),
      comparison_(resident_->comparison()),
      targets_(resident_->targets()),
      session_(call_->context, targets_, 0) {
  call_->on_cpu([&] { session_.ask(batch); });
  send_pairs();
}

bool SearchCall::answer(const ToEngine& message) {
  call_->set_state(Activity::kRunning);
  call_->context.resume();
  if (const auto* widen = std::get_if<Widen>(&message)) {
    const bool widened = call_->widen(widen->input_bytes);
    call_->context.pause();
    answered_ = Call::Clock::now();
    return widened;
  }
  if (const auto* batch = std::get_if<search::Batch>(&message)) {
    call_->on_cpu([&] { session_.ask(*batch); });
  } else {
    expect<MorePairs>(message);
  }
  send_pairs();
  return true;
}

void SearchCall::scan(const std::function<void()>& work) {
  call_->compute(
      [&](auto& device) {
        if (!scanner_) scanner_ = comparison_.scanner(device, targets_);
        work();
      },
      [&] {
        scanner_.reset();
        return true;
      });
}

void SearchCall::send_pairs() {
  const std::span<std::byte> slot = call_->slot(0);
  const std::span room(
      reinterpret_cast<search::Pair*>(slot.data()),
      std::min(slot.size() / sizeof(search::Pair), resident_ ? resident_->most_pairs() : SIZE_MAX));
  size_t count = 0;
  scan([&] { count = session_.take(*scanner_, room); });
  Pairs pairs{count, session_.is_done(), call_->usage()};
  pairs.usage.pairs_scored = scanner_->pairs_scored();
  pairs.usage.effort = scanner_->effort();
  if (resident_) pairs.ids = resident_->ids_of(room.first(count));
  rest(std::move(pairs));
  call_->set_state(Activity::kReturning);
}

void SearchCall::rest(const ToBackend& answer) {
  call_->send(answer);
  call_->context.memory.room(0);
  call_->context.pause();
  answered_ = Call::Clock::now();
}

}  // namespace pgk::engine
