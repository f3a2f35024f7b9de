#include "postgres/join/executor/searcher.h"

#include "postgres/engine/placement.h"
#include "postgres/engine/search_session.h"

namespace pgk::postgres::join {

void Searcher::open(const measures::Comparison& comparison, const Side& targets) {
  call_cpp([&] { session_ = new SearchSession(kNodeName, comparison, targets, token_); });
  before_session_ = totals_;
}

void Searcher::announce(const search::Batch& sample, size_t queries_to_come) {
  call_cpp([&] { session_->announce(sample, queries_to_come); });
}

void Searcher::wait_until_prepared() {
  if (is_open()) call_cpp([&] { session_->wait_until_prepared(); });
}

void Searcher::ask(const search::Batch& batch, size_t queries_to_come) {
  ++totals_.batches;
  call_cpp([&] { session_->ask(batch, queries_to_come); });
}

std::span<const search::Pair> Searcher::take() {
  return call_cpp([&] {
    const std::span<const search::Pair> pairs = session_->take();
    tally();
    return pairs;
  });
}

void Searcher::tally() {
  engine::Usage usage = session_->usage();
  totals_.on_gpu |= usage.on_gpu;
  totals_.pairs_scored = before_session_.pairs_scored + usage.pairs_scored;
  totals_.effort = before_session_.effort + usage.effort;
  totals_.kernel_seconds = before_session_.kernel_seconds + usage.kernel_seconds;
  usage.kernel_seconds = totals_.kernel_seconds - seconds_before_call_;
  if (call_) call_->record(usage);
}

void Searcher::interrupt() {
  if (is_open() && !session_->is_done()) close();
}

void Searcher::close() { delete std::exchange(session_, nullptr); }

void Searcher::begin_call() {
  call_cpp([&] { call_.emplace(kNodeName).record({.reason = kSmallCall}); });
  seconds_before_call_ = totals_.kernel_seconds;
}

void Searcher::finish_call() {
  if (call_) call_->finish(0);
  call_.reset();
}

}  // namespace pgk::postgres::join
