#include "runtime/parallel.h"
#include "search/jobs.h"
#include "search/targets.h"

namespace pgk::jaro_winkler {
namespace {

// The best pairs of a round's records, in order.
class Ranking {
 public:
  Ranking(Context& context, Search& search, const DistinctTexts& queries, double cutoff,
          uint32_t depth, double progress)
      : queries_(queries), ranges_(queries.entries.size()) {
    std::vector<Buffer<Pair>> batches;
    std::vector<size_t> starts{0};
    search.scan(queries, cutoff, depth, progress, [&](std::span<const Pair> pairs) {
      parallel_copy(context, pairs, batches.emplace_back(pairs.size()).data());
      starts.push_back(starts.back() + pairs.size());
    });
    pairs_ = Buffer<Pair>(starts.back());
    context.for_each(batches.size(), [&](size_t i) {
      std::ranges::copy(Buffer(std::move(batches[i])), pairs_.data() + starts[i]);
    });

    parallel_sort(context, pairs_, [](const Pair& a, const Pair& b) {
      return a.query != b.query ? a.query < b.query : Better()(a, b);
    });
    context.for_ranges(pairs_.size(), kGrain, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        const uint32_t left = pairs_[i].query;
        if (i == 0 || pairs_[i - 1].query != left) ranges_[left].begin = i;
        if (i + 1 == pairs_.size() || pairs_[i + 1].query != left) ranges_[left].end = i + 1;
      }
    });
  }

  std::span<const Pair> of(uint32_t entry) const {
    const Range range = ranges_[queries_.first_equal(entry)];
    return pairs_.subspan(range.begin, range.size());
  }

  void prefetch(uint32_t entry) const { __builtin_prefetch(of(entry).data()); }

 private:
  const DistinctTexts& queries_;
  Buffer<Pair> pairs_;
  Buffer<Range> ranges_;
};

// Turns the best distinct targets into the best entries: those of equal scores merge by position.
class MatchWriter {
 public:
  MatchWriter(Sink& sink, const DistinctTexts& targets, uint32_t k)
      : writer_(sink), targets_(targets), k_(k) {}

  void write(uint32_t left_position, std::span<const Pair> ranked) {
    uint32_t written = 0;
    for (auto next = ranked.begin(); next != ranked.end() && written < k_;) {
      const double score = next->score;
      tied_.clear();  // filled in ascending order, which is a heap
      for (; next != ranked.end() && next->score == score && tied_.size() < k_; ++next) {
        tied_.push_back(next->target);
      }
      while (!tied_.empty() && written++ < k_) {
        writer_.write({left_position, targets_.position(tied_.front()), score});
        if (written == k_) return;
        std::ranges::pop_heap(tied_, std::greater());
        tied_.back() = targets_.next_equal(tied_.back());
        if (tied_.back() == kNone) {
          tied_.pop_back();
        } else {
          std::ranges::push_heap(tied_, std::greater());
        }
      }
    }
  }

  void flush() { writer_.flush(); }

 private:
  RowWriter<Pair> writer_;
  const DistinctTexts& targets_;
  uint32_t k_;
  std::vector<uint32_t> tied_;
};

}  // namespace

void BestJob::run(const Device& device, Sink& sink) const {
  if (comparison.left.texts.size() == 0 || comparison.right.texts.size() == 0) return;
  Context& context = device.context;
  Search search(device, comparison);
  MatchWriter writer(sink, search.targets(), k);
  // The best k entries are among those of the best k distinct targets.
  const size_t full_depth = std::min<size_t>(k, search.targets().size());
  if (full_depth == 0) return;

  std::span<const Entry> pending = search.left_entries();
  std::vector<Entry> carried;
  double progress_left = 1;
  for (size_t depth = std::min<size_t>(full_depth, kFirstDepth); !pending.empty();
       depth = std::min(full_depth, depth * kDepthStep)) {
    // Nobody knows yet how many entries will go deeper; they get half of what is left.
    const double progress = depth == full_depth ? progress_left : progress_left / 2;
    const double progress_each = progress / static_cast<double>(pending.size());
    progress_left -= progress;

    std::vector<Entry> deeper;
    const size_t most_entries = std::max<size_t>(std::max(kKeptPairs, pending.size()) / depth, 1);
    while (!pending.empty()) {
      const DistinctTexts queries = search.prepare(search.next_round(
          pending.first(std::min(pending.size(), most_entries)), depth * kBytesPerKeptPair));
      pending = pending.subspan(queries.entries.size());
      const Ranking ranking(context, search, queries, cutoff, depth,
                            progress_each * static_cast<double>(queries.entries.size()));
      context.for_ranges_in_order(queries.entries.size(), kGrain, [&](size_t begin, size_t end) {
        for (size_t entry = begin; entry < end; ++entry) {
          constexpr size_t kAhead = 16;
          if (entry + kAhead < end) ranking.prefetch(entry + kAhead);
          if (depth < full_depth && ranking.of(entry).size() >= depth) {
            deeper.push_back(queries.entries[entry]);
          } else {
            writer.write(queries.position(entry), ranking.of(entry));
          }
        }
      });
    }
    pending = carried = std::move(deeper);
  }
  writer.flush();
}

}  // namespace pgk::jaro_winkler
