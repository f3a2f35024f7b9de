// A search session in the engine. Between messages it holds memory, but no core and no thread.
#pragma once

#include "engine/daemon/call.h"
#include "search/session.h"

namespace pgk::engine {

class SearchCall {
 public:
  // Prepares the targets, publishes them if they have a token, and sends Opened.
  static std::unique_ptr<SearchCall> open(std::unique_ptr<Call> call, const OpenSearch& open,
                                          Engine& engine);
  SearchCall(std::unique_ptr<Call> call, std::shared_ptr<const SharedTargets> targets,
             size_t expected_queries);

  // Sends the batch's first Pairs.
  void ask(const search::Batch& batch);
  std::span<const std::byte> input() const { return call_->input(); }
  // False if the session cannot go on without waiting for memory, and must be opened again.
  bool answer(const ToEngine& message);

  Call::Clock::duration unread_for() const { return Call::Clock::now() - answered_; }

 private:
  // Runs work that uses the scanner; again with the CPU's, if the GPU is short of memory.
  void scan(const std::function<void()>& work);
  void send_pairs();
  void rest(const ToBackend& answer);

  // Before the call, which waits as it ends for the kernels that read these.
  const std::shared_ptr<const SharedTargets> targets_;
  const std::unique_ptr<Call> call_;
  search::Session session_;
  std::unique_ptr<search::Scanner> scanner_;
  Call::Clock::time_point answered_;
};

}  // namespace pgk::engine
