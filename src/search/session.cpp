#include "search/session.h"

#include "runtime/parallel.h"

namespace pgk::search {
namespace {

// The share of the progress that preparing the targets stands for.
constexpr double kPreparing = 0.02;

// As many of the first entries as fit, and at least one.
size_t count_fitting(const Side& side, std::span<const Entry> entries, size_t extra_bytes,
                     size_t room) {
  size_t count = 0;
  for (size_t used = 0; count < entries.size(); ++count) {
    size_t text_bytes = 0;
    for (size_t i = 0; i < side.field_count; ++i)
      text_bytes += side.texts[size_t{entries[count].position} * side.field_count + i].size();
    used += prepared_bytes(1, side.field_count, text_bytes) + extra_bytes;
    if (used > room && count > 0) break;
  }
  return count;
}

}  // namespace

Session::Session(Context& context, const PreparedTargets& targets, size_t expected_queries)
    : context_(context),
      targets_(targets),
      queries_to_come_(expected_queries),
      progress_(kPreparing),
      deeper_(&context.memory),
      writer_(targets.texts()) {
  context_.advance_to(progress_);
}

void Session::ask(const Batch& batch) {
  targets_.validate(batch);
  writer_.start(0, {}, 0);
  ranking_.reset();
  round_.reset();
  deeper_.clear();
  batch_ = batch;
  entries_ = targets_.preparation().list_queries(context_, batch.queries);

  const size_t count = batch.queries.size();
  queries_to_come_ = std::max(queries_to_come_, count);
  batch_end_ = progress_ + (1 - progress_) * share(count, queries_to_come_);
  queries_to_come_ -= count;
  // The best k entries are among those of the best k distinct targets.
  begin_depth(batch.k >= targets_.texts().size() ? 0 : std::min(batch.k, kFirstDepth));
}

bool Session::is_done() const {
  return writer_.is_done() && !has_unwritten() && !has_unscanned() && pending_.empty() &&
         deeper_.empty();
}

size_t Session::take(Scanner& scanner, std::span<Pair> pairs) {
  size_t count = 0;
  while (count < pairs.size()) {
    if (!writer_.is_done()) {
      pairs[count++] = writer_.next();
    } else if (round_ && ranking_ && has_unwritten()) {
      start_next_entry(round_->queries, *ranking_);
    } else if (count == 0 && !is_done()) {
      search_more(scanner);
    } else {
      break;  // the caller can work on these during the next scan
    }
  }
  return count;
}

void Session::start_next_entry(const DistinctTexts& queries, Ranking& ranking) {
  if (++entries_begun_ % kGrain == 0) context_.check();
  const uint32_t entry = ranking.entry();
  const std::span<const Pair> ranked = ranking.pairs();
  ranking.advance();
  if (depth_ > 0 && depth_ < batch_.k && ranked.size() >= depth_) {
    deeper_.push_back(queries.entries[entry]);
  } else {
    writer_.start(queries.position(entry), ranked, batch_.k);
  }
}

void Session::search_more(Scanner& scanner) {
  ranking_.reset();
  if (!has_unscanned()) {
    round_.reset();
    if (pending_.empty()) {
      entries_ = {context_.memory, deeper_.size()};
      parallel_copy<Entry>(context_, deeper_, entries_.data());
      deeper_.clear();
      begin_depth(std::min<size_t>(batch_.k, size_t{depth_} * kDepthStep));
    }
    prepare_round(scanner.preparer());
  }
  if (round_) scan_next(scanner, *round_);
}

void Session::begin_depth(uint32_t depth) {
  depth_ = depth;
  pending_ = entries_;
  // Nobody knows yet how many queries will go deeper; they get half of what is left.
  const double part = depth == 0 || depth == batch_.k ? 1 : 0.5;
  progress_each_ = (batch_end_ - progress_) * part * share(1, pending_.size());
}

void Session::prepare_round(const Preparer& preparer) {
  const Side& side = batch_.queries;
  size_t count = pending_.size();
  if (depth_ > 0) count = std::clamp<size_t>(std::max(kKeptPairs, count) / depth_, 1, count);

  const size_t heap_bytes = depth_ * kBytesPerKeptPair;
  const size_t query_bytes =
      prepared_bytes(count, side.field_count, side.texts.bytes.size()) + count * heap_bytes;
  const size_t spare_bytes_each =
      kBytesPerSparePair + (depth_ == 0 ? kHeldPerSpare * kBytesPerKeptPair : 0);
  size_t spare_bytes = useful_spare_pairs(count, targets_.texts().size()) * spare_bytes_each;
  const size_t room =
      std::max(context_.memory.room(query_bytes + spare_bytes), kSmallestRoundBytes);
  if (query_bytes + spare_bytes > room) {
    spare_bytes = std::min(spare_bytes, room - std::min(query_bytes, room * 2 / 3));
    count = count_fitting(side, pending_.first(count), heap_bytes, room - spare_bytes);
  }

  DistinctTexts queries =
      targets_.preparation().prepare(context_, side, pending_.first(count), preparer);
  Buffer<Range> ranges = targets_.blocks_of(context_, queries);
  const Range all = Range::of(0, queries.size());
  round_ = {std::move(queries),
            std::move(ranges),
            {context_.memory, all.size()},
            spare_bytes / spare_bytes_each,
            all,
            all.size()};
  pending_ = pending_.subspan(count);
}

// Heaps bound the pairs of a whole round. Without them, nobody knows how many pairs there will be:
// a scan that finds too many is given up, and tells by how far it came how many queries would do.
void Session::scan_next(Scanner& scanner, Round& round) {
  const size_t most_pairs = depth_ == 0 ? kHeldPerSpare * round.spare_pairs : SIZE_MAX;
  const double progress_each =
      progress_each_ * static_cast<double>(round.queries.entries.size()) / round.queries.size();
  const Effort effort = scanner.effort();
  const size_t most =
      effort.listed_queries > effort.tiled_queries ? kListedScanQueries : kScanQueries;
  const size_t even_size = ceil_div(round.unscanned.size(), ceil_div(round.unscanned.size(), most));
  for (;;) {
    const size_t size = std::min<size_t>({round.scan_size, round.unscanned.size(), even_size});
    const Range part = Range::of(round.unscanned.begin, round.unscanned.begin + size);
    std::vector<Buffer<Pair>> batches;
    size_t found = 0;
    std::atomic<double> done = 0;
    const auto consume = [&](std::span<const Pair> pairs) {
      found += pairs.size();
      if (found > most_pairs && size > 1) throw TooManyPairs();
      parallel_copy(context_, pairs, batches.emplace_back(context_.memory, pairs.size()).data());
    };
    const auto advance = [&](double step) {
      context_.advance_to(progress_ + (done += step) * progress_each * static_cast<double>(size));
    };
    const auto resize_scans = [&](double factor) {
      round.scan_size =
          std::max<size_t>(static_cast<size_t>(static_cast<double>(size) * factor), 1);
    };
    std::ranges::fill(round.cutoffs.subspan(part.begin, size), batch_.cutoff);
    try {
      scanner.scan({.queries = round.queries,
                    .ranges = round.ranges,
                    .part = part,
                    .cutoffs = round.cutoffs,
                    .keep = depth_,
                    .first_found = batch_.first_found,
                    .spare_pairs = round.spare_pairs,
                    .consume = consume,
                    .advance = advance});
    } catch (const TooManyPairs&) {
      resize_scans(std::clamp(done / 2, 1e-4, 0.5));
      continue;
    }
    ranking_.emplace(context_, round.queries, targets_.texts(), std::move(batches));
    round.unscanned.begin = part.end;
    progress_ += progress_each * static_cast<double>(size);
    return resize_scans(std::min(share(most_pairs / 2, found + 1), 4.0));
  }
}

}  // namespace pgk::search
