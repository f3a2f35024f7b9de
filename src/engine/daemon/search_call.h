// A search session in the engine. Between messages it holds memory, but no core and no thread.
#pragma once

#include "engine/daemon/call.h"
#include "search/session.h"

namespace pgk::engine {

class SearchCall {
 public:
  // Prepares the targets, and sends Opened.
  SearchCall(std::unique_ptr<Call> call, const OpenSearch& open);
  // Asks the batch, and sends its first Pairs.
  SearchCall(std::unique_ptr<Call> call, std::shared_ptr<const ResidentTargets> resident,
             const search::Batch& batch);

  std::span<const std::byte> input() const { return call_->input(); }
  // False if the session cannot go on without waiting for memory, and must be opened again.
  bool answer(const ToEngine& message);

  Call::Clock::duration unread_for() const { return Call::Clock::now() - answered_; }

 private:
  struct OwnTargets {
    OwnTargets(Context& context, const OpenSearch& open, const search::Preparer& preparer);

    const Kept<measures::Comparison> comparison;
    const search::PreparedTargets targets;
  };

  static std::unique_ptr<const OwnTargets> prepare(Call& call, const OpenSearch& open);
  // Runs work that uses the scanner; again with the CPU's, if the GPU is short of memory.
  void scan(const std::function<void()>& work);
  void send_pairs();
  void rest(const ToBackend& answer);

  // Before the call, which waits as it ends for the kernels that read these.
  const std::shared_ptr<const ResidentTargets> resident_;
  const std::unique_ptr<Call> call_;
  const std::unique_ptr<const OwnTargets> own_;  // unless they are resident
  const measures::Comparison& comparison_;
  const search::PreparedTargets& targets_;
  search::Session session_;
  std::unique_ptr<search::Scanner> scanner_;
  Call::Clock::time_point answered_;
};

}  // namespace pgk::engine
