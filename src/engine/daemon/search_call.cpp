#include "engine/daemon/search_call.h"

namespace pgk::engine {

SearchCall::SearchCall(std::unique_ptr<Call> call, const OpenSearch& open)
    : call_(std::move(call)),
      comparison_(call_->context.memory, open.comparison),
      targets_(call_->on_cpu([&] {
        comparison_->validate(open.targets);
        return search::PreparedTargets(call_->context, comparison_->measure(),
                                       comparison_->encoding, open.targets, open.expected_queries);
      })),
      session_(call_->context, targets_, open.expected_queries) {
  rest(Opened{});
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
  rest(next_pairs());
  call_->set_state(Activity::kReturning);
  return true;
}

Pairs SearchCall::next_pairs() {
  const std::span<std::byte> slot = call_->slot(0);
  const std::span room(reinterpret_cast<search::Pair*>(slot.data()),
                       slot.size() / sizeof(search::Pair));
  size_t count = 0;
  call_->compute(
      [&](auto& device) {
        if (!scanner_) scanner_ = comparison_->scanner(device, targets_);
        count = session_.take(*scanner_, room);
      },
      [&] {
        scanner_.reset();
        return true;
      });
  Pairs pairs{count, session_.is_done(), call_->usage()};
  pairs.usage.pairs_scored = scanner_->pairs_scored();
  return pairs;
}

void SearchCall::rest(const ToBackend& answer) {
  call_->send(answer);
  call_->context.memory.room(0);
  call_->context.pause();
  answered_ = Call::Clock::now();
}

}  // namespace pgk::engine
