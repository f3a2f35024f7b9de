#include "postgres/engine/search_session.h"

#include "postgres/engine/placement.h"
#include "runtime/stopwatch.h"
#include "search/session.h"

namespace pgk::postgres {

using search::Pair;

class SearchSession::Place {
 public:
  virtual ~Place() = default;
  virtual void wait_until_open() {}
  virtual void ask(const search::Batch& batch) = 0;
  virtual std::span<Pair> take() = 0;

  engine::Usage usage;
  bool is_done = true;
};

class SearchSession::InBackend : public Place {
 public:
  InBackend(const engine::OpenSearch& open, const Estimate& estimate, std::string reason)
      : context_(estimate),
        targets_(timed([&] {
          return search::PreparedTargets(context_, open.comparison.measure(),
                                         open.comparison.encoding, open.targets,
                                         open.expected_queries);
        })),
        scanner_(targets_.measure().cpu_scanner(context_, targets_)),
        session_(context_, targets_, open.expected_queries),
        pairs_(context_.memory, slot_bytes(estimate, kBackendSlotBytes) / sizeof(Pair)) {
    usage.reason = std::move(reason);
  }

  void ask(const search::Batch& batch) override {
    session_.ask(batch);
    is_done = false;
  }

  std::span<Pair> take() override {
    const size_t count = timed([&] { return session_.take(*scanner_, pairs_); });
    is_done = session_.is_done();
    usage.pairs_scored = scanner_->pairs_scored();
    usage.effort = scanner_->effort();
    return pairs_.first(count);
  }

 private:
  template <class Work>
  std::invoke_result_t<Work> timed(const Work& work) {
    const Stopwatch stopwatch(usage.kernel_seconds);
    return work();
  }

  BackendContext context_;
  const search::PreparedTargets targets_;
  const std::unique_ptr<search::Scanner> scanner_;
  search::Session session_;
  const Buffer<Pair> pairs_;
};

class SearchSession::InEngine : public Place {
 public:
  // begin(link, copy) hands over the message for which it was placed.
  InEngine(Placement placement, void (Link::*begin)(const Link::Copy&))
      : placement_(std::move(placement)), pairs_(placement_.grant.slot_bytes / sizeof(Pair)) {
    is_done = false;
    talk([&](Link& link) { (link.*begin)(placement_.copier()); });
  }

  // A link in the middle of opening or of a batch is dropped, which cancels that.
  ~InEngine() override {
    if (!is_done) return;
    placement_.link->close_search();
    give_back(std::move(placement_.link));
  }

  void wait_until_open() override {
    talk([](Link& link) { link.wait_until_open(); });
  }

  void ask(const search::Batch& batch) override {
    is_done = false;
    talk([&](Link& link) { link.ask(batch, placement_.copier()); });
  }

  std::span<Pair> take() override {
    engine::Pairs taken;
    talk([&](Link& link) { taken = link.take_pairs(pairs_); });
    is_done = taken.last;
    usage = std::move(taken.usage);
    return {pairs_.data(), taken.count};
  }

 private:
  template <class Step>
  void talk(const Step& step) try {
    step(*placement_.link);
  } catch (const engine::Disconnected&) {
    placement_.link->report_lost_engine();
  }

  Placement placement_;
  std::vector<Pair> pairs_;
};

SearchSession::SearchSession(const char* function, const measures::Comparison& comparison,
                             const Side& targets, const char* token)
    : function_(function), open_{.comparison = comparison, .targets = targets, .token = token} {}

SearchSession::~SearchSession() = default;

void SearchSession::open(const search::Batch& batch) {
  earlier_ = usage();
  place_.reset();
  const Estimate estimate = search::estimate_session(open_.comparison.measure(), open_.targets,
                                                     batch, open_.expected_queries);
  Placement placement = place_call({.function = function_, .estimate = estimate}, open_, &batch);
  if (placement.link) {
    place_ = std::make_unique<InEngine>(std::move(placement), &Link::open_search);
  } else {
    place_ = std::make_unique<InBackend>(open_, estimate, std::move(placement.reason));
  }
}

void SearchSession::announce(const search::Batch& sample, size_t queries_to_come) {
  open_.expected_queries = sample.queries.size() + queries_to_come;
  open_.is_early = true;
  open(sample);
  open_.is_early = false;
}

void SearchSession::wait_until_prepared() try {
  if (place_) place_->wait_until_open();
} catch (const engine::SearchEvicted&) {
  place_.reset();
}

// If nobody holds the targets any more, that shows as an eviction.
bool SearchSession::ask_shared(const search::Batch& batch) {
  Estimate estimate =
      search::estimate_shared_session(open_.comparison.measure(), open_.targets, batch);
  // In this backend, they would have to be prepared again.
  estimate.cpu_seconds = std::max(estimate.cpu_seconds, kSmallCallSeconds);
  const engine::ToEngine opening = engine::SearchShared{open_.token, batch};
  Placement placement = place_call({.function = function_, .estimate = estimate}, opening);
  if (placement.link)
    place_ = std::make_unique<InEngine>(std::move(placement), &Link::search_shared);
  return place_ != nullptr;
}

void SearchSession::ask(const search::Batch& batch, size_t queries_to_come) {
  // A guess that was so far off has probably chosen the wrong place, or no filter.
  constexpr size_t kFarOff = 4;
  bookmark_.begin(batch);
  queries_asked_ += batch.queries.wanted.count(batch.queries.size());
  if (!place_ || (open_.token.empty() && queries_asked_ > kFarOff * open_.expected_queries)) {
    open_.expected_queries = queries_asked_ + queries_to_come;
    if (!place_ && !open_.token.empty() && ask_shared(batch)) return;
    open(batch);
  }
  ask_anywhere(batch);
}

void SearchSession::ask_anywhere(const search::Batch& batch) {
  for (;; open(batch)) {
    try {
      return place_->ask(batch);
    } catch (const engine::SearchEvicted&) {
    }
  }
}

std::span<const Pair> SearchSession::take() {
  while (!place_->is_done) {
    try {
      const std::span<const Pair> pairs = bookmark_.pass(place_->take());
      if (!pairs.empty()) return pairs;
    } catch (const engine::SearchEvicted&) {
      const search::Batch rest = bookmark_.rest();
      open(rest);
      ask_anywhere(rest);
    }
  }
  return {};
}

bool SearchSession::is_done() const { return !place_ || place_->is_done; }

engine::Usage SearchSession::usage() const {
  if (!place_) return earlier_;
  engine::Usage usage = place_->usage;
  usage.kernel_seconds += earlier_.kernel_seconds;
  usage.pairs_scored += earlier_.pairs_scored;
  usage.effort = usage.effort + earlier_.effort;
  return usage;
}

void start_engine() try {
  give_back(borrow_link(IfAbsent::kStart, [](Link& /*link*/) {}));
} catch (const EngineUnavailable&) {
  // Each search then says so, or makes do without.
}

}  // namespace pgk::postgres
