#include "engine/daemon/search_call.h"

namespace pgk::engine {

std::unique_ptr<SearchCall> SearchCall::open(std::unique_ptr<Call> call, const OpenSearch& open,
                                             Engine& engine) {
  open.comparison.validate(open.targets);
  std::shared_ptr<SharedTargets> targets;
  call->compute(
      [&](auto& device) {
        targets = std::make_shared<SharedTargets>(call->account, open, search::preparer(device));
      },
      [] { return true; });
  if (!open.token.empty()) {
    targets->get_ready_for_all(open.expected_queries, call->usage().on_gpu ? &engine.gpu : nullptr);
    engine.tokens.publish(open.token, targets);
  }
  auto search =
      std::make_unique<SearchCall>(std::move(call), std::move(targets), open.expected_queries);
  if (open.is_early) search->scan([&] { search->scanner_->warm_up(open.expected_queries); });
  search->rest(Opened{});
  return search;
}

SearchCall::SearchCall(std::unique_ptr<Call> call, std::shared_ptr<const SharedTargets> targets,
                       size_t expected_queries)
    : targets_(std::move(targets)),
      call_(std::move(call)),
      session_(call_->context, targets_->prepared(), expected_queries) {}

void SearchCall::ask(const search::Batch& batch) {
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
    ask(*batch);
  } else {
    expect<MorePairs>(message);
    send_pairs();
  }
  return true;
}

void SearchCall::scan(const std::function<void()>& work) {
  call_->compute(
      [&](auto& device) {
        if (!scanner_) scanner_ = targets_->comparison().scanner(device, targets_->prepared());
        work();
      },
      [&] {
        scanner_.reset();
        return true;
      });
}

void SearchCall::send_pairs() {
  const std::span<std::byte> slot = call_->slot(0);
  const std::span room(reinterpret_cast<search::Pair*>(slot.data()),
                       std::min(slot.size() / sizeof(search::Pair), targets_->most_pairs()));
  size_t count = 0;
  scan([&] { count = session_.take(*scanner_, room); });
  Pairs pairs{count, session_.is_done(), call_->usage()};
  pairs.usage.pairs_scored = scanner_->pairs_scored();
  pairs.usage.effort = scanner_->effort();
  pairs.ids = targets_->ids_of(room.first(count));
  rest(std::move(pairs));
  call_->set_state(Activity::kReturning);
}

void SearchCall::rest(const ToBackend& answer) {
  call_->send(answer);
  call_->context.memory.room(0);  // gives back what it does not use
  call_->context.pause();
  answered_ = Call::Clock::now();
}

}  // namespace pgk::engine
