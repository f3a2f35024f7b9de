// The search kernel. A warp runs one task: it filters, queues the pairs that pass, and scores
// them 32 at a time. It can pause after any step, and goes on from there in the next launch.
#pragma once

#include "runtime/heap.h"
#include "search/gpu/launch.cuh"

namespace pgk::search {

__device__ inline unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// A warp's shared memory.
struct WarpQueue {
  uint2 pairs[2 * kWarp];  // (query within the task, target)
  unsigned long long scored;
};

template <int Words, class Matcher>
class ScanWarp {
  using Filter = typename Matcher::Filter;

 public:
  __device__ ScanWarp(const ScanArguments& arguments, const Matcher& matcher, size_t index,
                      WarpQueue& queue)
      : a_(arguments), matcher_(matcher), index_(index), task_(a_.tasks[index]), queue_(queue) {}

  __device__ void run() {
    Cursor cursor = a_.cursors[index_];
    if (cursor.visit >= task_.visits()) return;
    const uint32_t first_visit = cursor.visit;
    if (lane_index() == 0) queue_.scored = 0;
    if (begin_turn()) work(cursor);
    if (lane_index() != 0) return;
    a_.cursors[index_] = cursor;
    atomicAdd(&a_.turn->visits, cursor.visit - first_visit);
    atomicAdd(&a_.turn->scored, queue_.scored);
    if (cursor.visit < task_.visits()) a_.turn->paused = 1;
  }

 private:
  // The first warp starts the clock, and always gets to work.
  __device__ bool begin_turn() {
    unsigned long long start = 0;
    const unsigned long long now = nanoseconds();
    if (lane_index() == 0) start = atomicCAS(&a_.turn->start, 0, now);
    start = __shfl_sync(kAllLanes, start, 0);
    deadline_ = (start == 0 ? now : start) + kGpuTurnNanoseconds;
    const bool full = Relaxed(a_.turn->pairs).load() >= a_.enough_pairs;
    return !__any_sync(kAllLanes, full || (start != 0 && now > deadline_));
  }

  __device__ bool must_pause() const {
    return __any_sync(kAllLanes, full_ || nanoseconds() > deadline_);
  }

  __device__ void work(Cursor& cursor) {
    LaneQueries own;
    for (int i = 0; i < kLaneQueries; ++i) {
      const uint32_t query = task_.queries.begin + i * kWarp + lane_index();
      own.query[i] = std::min(query, task_.queries.end - 1);
      const bool takes_part =
          query < task_.queries.end && a_.lengths.contains(a_.queries.longest_field(query));
      own.targets[i] = takes_part ? a_.ranges[query] : Range{};
    }
    Filter filter(matcher_, a_.queries, a_.targets, task_.queries, own);

    // Scoring is inlined once, so the loop is laid out around it: filter until a warp's worth of
    // pairs is queued, or nothing is left to do.
    Tile tile{};
    Range targets{};
    uint32_t passed = 0;
    uint32_t step = 0;
    bool stopping = false;
    bool moved = false;
    for (;;) {
      while (queued_ < kWarp) {
        if (__any_sync(kAllLanes, passed != 0)) {
          enqueue(passed, step, targets.end);
          continue;
        }
        if (stopping || (moved && must_pause())) {
          stopping = true;
          break;
        }
        if (targets.empty()) {
          stopping = !next_tile(cursor, tile, targets, filter, own);
          if (stopping) break;
        } else if (raised_ && !filter.open(tile, a_.prefixes, own, a_.cutoffs)) {
          targets.begin = targets.end;
        }
        raised_ = false;
        passed = skim(filter, targets, step);
        cursor =
            targets.empty() ? Cursor{cursor.visit + 1, 0} : Cursor{cursor.visit, targets.begin};
        moved = true;
      }
      if (queued_ == 0) return;
      score_queued();
    }
  }

  // Moves to the next tile in which a query can match.
  __device__ bool next_tile(Cursor& cursor, Tile& tile, Range& targets, Filter& filter,
                            const LaneQueries& own) const {
    for (; cursor.visit < task_.visits(); cursor = {cursor.visit + 1, 0}) {
      // Most visits are not due, so each lane looks at one.
      const uint32_t visit = cursor.visit + lane_index();
      const auto is_due = [&](const Tile& candidate) {
        return task_.is_due(visit, candidate, a_.prefixes) &&
               filter.may_open(task_, candidate, a_.prefixes);
      };
      const unsigned due = __ballot_sync(
          kAllLanes, visit < task_.visits() && is_due(a_.tiles[task_.tile_at(visit)]));
      if (due == 0) {
        cursor.visit = std::min(cursor.visit + kWarp, task_.visits()) - 1;
        continue;
      }
      cursor.visit += __ffs(due) - 1;
      tile = a_.tiles[task_.tile_at(cursor.visit)];
      targets = tile.targets & task_.targets & Range{cursor.target, kNone};
      if (!targets.empty() && filter.open(tile, a_.prefixes, own, a_.cutoffs)) return true;
    }
    return false;
  }

  // Tests steps until some pair passes. Sets `step` to the first target of the last one.
  __device__ static uint32_t skim(const Filter& filter, Range& targets, uint32_t& step) {
    constexpr int kSteps = Filter::kStepsInFlight;
    while (!targets.empty()) {
      typename Filter::Step steps[kSteps];
#pragma unroll
      for (int i = 0; i < kSteps; ++i)
        steps[i] = filter.load(targets.begin + i * kStepTargets, targets.end);
#pragma unroll
      for (int i = 0; i < kSteps; ++i) {
        Margins margins;
        if (!filter.test(steps[i], margins)) continue;
        step = targets.begin + i * kStepTargets;
        targets.begin = step + kStepTargets;
        return not_negative(margins);
      }
      targets.begin += kSteps * kStepTargets;
    }
    return 0;
  }

  // Queues one pair from each lane that has any.
  __device__ void enqueue(uint32_t& passed, uint32_t step, uint32_t end) {
    const int pair = __ffs(passed) - 1;
    const uint32_t target = step + Filter::target_of(pair);
    const bool real = passed != 0 && target < end;
    const unsigned lanes = __ballot_sync(kAllLanes, real);
    if (real)
      queue_.pairs[queued_ + rank_among(lanes)] = {uint32_t(Filter::query_of(pair)), target};
    queued_ += __popc(lanes);
    passed &= passed - 1;
  }

  __device__ void score_queued() {
    __syncwarp();
    const int count = std::min(queued_, int{kWarp});
    queued_ -= count;
    if (lane_index() == 0) queue_.scored += count;
    Pair pair{0, 0, kRejected};
    uint32_t place = 0;
    if (lane_index() < count) {
      const uint2 queued = queue_.pairs[queued_ + lane_index()];
      place = queued.x;
      const uint32_t query = task_.queries.begin + place;
      const double cutoff = a_.cutoffs[query];
      const int prefix = common_head(a_.queries.texts[query].head, a_.targets.texts[queued.y].head);
      if (a_.ranges[query].contains(queued.y) && a_.prefixes.contains(prefix) &&
          cutoff != kSatisfied) {
        const double score = matcher_.template score<Words>(a_.queries, a_.planes, query,
                                                            a_.targets, queued.y, cutoff);
        if (score >= cutoff)
          pair = {a_.queries.texts[query].entry, a_.targets.texts[queued.y].entry, score};
      }
    }
    __syncwarp();
    const bool found = pair.score != kRejected;
    if (!__any_sync(kAllLanes, found)) return;
    if (a_.keep == 0) {
      append(found, pair);
    } else {
      offer(found, place, pair);
    }
  }

  __device__ void append(bool found, const Pair& pair) {
    const unsigned lanes = __ballot_sync(kAllLanes, found);
    uint32_t start = lane_index() == 0 ? atomicAdd(&a_.turn->pairs, __popc(lanes)) : 0;
    start = __shfl_sync(kAllLanes, start, 0);
    if (found) a_.pairs[start + rank_among(lanes)] = pair;
    full_ = start + __popc(lanes) >= a_.enough_pairs;
  }

  // Lanes that have the same query take turns at its heap.
  __device__ void offer(bool found, uint32_t place, const Pair& pair) {
    const int rivals_ahead = rank_among(__match_any_sync(kAllLanes, found ? place : kNone));
    Pair* const heap = a_.pairs + (index_ * a_.task_queries + place) * a_.keep;
    double& cutoff = a_.cutoffs[task_.queries.begin + place];
    bool raised = false;
    for (int turn = 0; __any_sync(kAllLanes, found && rivals_ahead >= turn); ++turn) {
      if (found && rivals_ahead == turn && Better()(pair, heap[0])) {
        replace_worst(heap, a_.keep, pair, Better());
        if (heap[0].score > cutoff || a_.first_found) {
          cutoff = a_.first_found ? kSatisfied : heap[0].score;
          raised = true;
        }
      }
      __syncwarp();
    }
    raised_ |= __any_sync(kAllLanes, raised) != 0;
  }

  const ScanArguments& a_;
  const Matcher& matcher_;
  const size_t index_;
  const Task& task_;
  WarpQueue& queue_;
  int queued_ = 0;
  unsigned long long deadline_ = 0;
  bool full_ = false;
  bool raised_ = false;
};

constexpr int kScanBlockThreads = 128;

template <int Words, class Matcher>
__global__ __launch_bounds__(
    kScanBlockThreads, Words == 1
                           ? Matcher::Filter::kResidentBlocks
                           : 1) void scan_tasks(const __grid_constant__ ScanArguments arguments,
                                                const __grid_constant__ Matcher matcher) {
  __shared__ WarpQueue queues[kScanBlockThreads / kWarp];
  const size_t index = thread_index() / kWarp;
  if (index >= arguments.tasks.size()) return;
  ScanWarp<Words, Matcher>(arguments, matcher, index, queues[threadIdx.x / kWarp]).run();
}

}  // namespace pgk::search
