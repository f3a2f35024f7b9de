// A search session in the engine. Between messages it holds memory, but no core and no thread.
#pragma once

#include "engine/daemon/call.h"
#include "search/session.h"

namespace pgk::engine {

class SearchCall {
 public:
  // Prepares the targets, and sends Opened.
  SearchCall(std::unique_ptr<Call> call, const OpenSearch& open);

  std::span<const std::byte> input() const { return call_->input(); }
  // False if the session cannot go on without waiting for memory, and must be opened again.
  bool answer(const ToEngine& message);

  Call::Clock::duration unread_for() const { return Call::Clock::now() - answered_; }

 private:
  Pairs next_pairs();
  void rest(const ToBackend& answer);

  const std::unique_ptr<Call> call_;
  const Kept<measures::Comparison> comparison_;
  const search::PreparedTargets targets_;
  search::Session session_;
  std::unique_ptr<search::Scanner> scanner_;
  Call::Clock::time_point answered_;
};

}  // namespace pgk::engine
