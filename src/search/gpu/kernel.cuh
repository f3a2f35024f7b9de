// The search kernel. A warp runs one task: it filters, queues the pairs that pass, and scores
// them 32 at a time. It can pause after any step, and goes on from there in the next launch.
#pragma once

#include "runtime/heap.h"
#include "search/gpu/filter.cuh"
#include "text/gpu_texts.cuh"

namespace pgk::jaro_winkler {

struct Cursor {
  uint32_t visit;
  uint32_t column;  // the next one in that visit's tile, or 0
};

// Zeroed before each launch.
struct Turn {
  unsigned long long start;
  unsigned long long visits;
  uint32_t pairs;
  uint32_t paused;
};

// The most pairs that a warp adds after the buffer is full.
constexpr size_t kWarpOvershoot = kGpuTaskRows * kStepColumns + 3 * kWarp;

struct ScanArguments {
  Rules rules;
  Records rows;
  Planes planes;
  Records columns;
  const Tile* tiles;
  const Range* ranges;
  Range lengths;
  double* floors;  // for each row; they only rise, and any value that one had is a valid bar

  std::span<const Task> tasks;
  Cursor* cursors;
  Turn* turn;

  // With `keep`, a heap of that many for each of a task's `task_rows`. Without, a buffer that
  // counts as full at `enough_pairs`.
  Pair* pairs;
  uint32_t keep;
  uint32_t task_rows;
  uint32_t enough_pairs;
};

__device__ inline unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

template <int Words, class Filter>
class ScanWarp {
 public:
  __device__ ScanWarp(const ScanArguments& arguments, size_t index, uint2* queue)
      : a_(arguments), index_(index), task_(a_.tasks[index]), queue_(queue) {}

  __device__ void run() {
    Cursor cursor = a_.cursors[index_];
    if (cursor.visit >= task_.visits()) return;
    const uint32_t first_visit = cursor.visit;
    if (begin_turn()) work(cursor);
    if (lane_index() != 0) return;
    a_.cursors[index_] = cursor;
    atomicAdd(&a_.turn->visits, cursor.visit - first_visit);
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
    LaneRows own;
    for (int i = 0; i < kLaneRows; ++i) {
      const uint32_t row = task_.rows.begin + i * kWarp + lane_index();
      own.row[i] = std::min(row, task_.rows.end - 1);
      const bool takes_part =
          row < task_.rows.end && a_.lengths.contains(a_.rows.longest_field(row));
      own.columns[i] = takes_part ? a_.ranges[row] : Range{};
    }
    Filter filter(a_.rules, a_.rows, a_.columns, task_.rows, own);

    // Scoring is inlined once, so the loop is laid out around it: filter until a warp's worth of
    // pairs is queued, or nothing is left to do.
    Tile tile{};
    Range columns{};
    uint32_t passed = 0;
    uint32_t step = 0;
    bool stopping = false;
    bool moved = false;
    for (;;) {
      while (queued_ < kWarp) {
        if (__any_sync(kAllLanes, passed != 0)) {
          enqueue(passed, step, columns.end);
          continue;
        }
        if (stopping || (moved && must_pause())) {
          stopping = true;
          break;
        }
        if (columns.empty()) {
          stopping = !next_tile(cursor, tile, columns, filter, own);
          if (stopping) break;
        } else if (raised_ && !filter.open(tile, own, a_.floors)) {
          columns.begin = columns.end;
        }
        raised_ = false;
        passed = skim(filter, columns, step);
        cursor =
            columns.empty() ? Cursor{cursor.visit + 1, 0} : Cursor{cursor.visit, columns.begin};
        moved = true;
      }
      if (queued_ == 0) return;
      score_queued();
    }
  }

  // Moves to the next tile in which a row can match.
  __device__ bool next_tile(Cursor& cursor, Tile& tile, Range& columns, Filter& filter,
                            const LaneRows& own) const {
    for (; cursor.visit < task_.visits(); cursor = {cursor.visit + 1, 0}) {
      // Most visits are not due, so each lane looks at one.
      const uint32_t visit = cursor.visit + lane_index();
      const unsigned due = __ballot_sync(
          kAllLanes, visit < task_.visits() && task_.is_due(visit, a_.tiles[task_.tile_at(visit)]));
      if (due == 0) {
        cursor.visit = std::min(cursor.visit + kWarp, task_.visits()) - 1;
        continue;
      }
      cursor.visit += __ffs(due) - 1;
      tile = a_.tiles[task_.tile_at(cursor.visit)];
      columns = tile.columns & task_.columns & Range{cursor.column, kNone};
      if (!columns.empty() && filter.open(tile, own, a_.floors)) return true;
    }
    return false;
  }

  // Tests steps until some pair passes. Sets `step` to the first column of the last one.
  __device__ static uint32_t skim(const Filter& filter, Range& columns, uint32_t& step) {
    constexpr int kSteps = Filter::kStepsInFlight;
    while (!columns.empty()) {
      typename Filter::Step steps[kSteps];
#pragma unroll
      for (int i = 0; i < kSteps; ++i)
        steps[i] = filter.load(columns.begin + i * kStepColumns, columns.end);
#pragma unroll
      for (int i = 0; i < kSteps; ++i) {
        Margins margins;
        if (!filter.test(steps[i], margins)) continue;
        step = columns.begin + i * kStepColumns;
        columns.begin = step + kStepColumns;
        return not_negative(margins);
      }
      columns.begin += kSteps * kStepColumns;
    }
    return 0;
  }

  // Queues one pair from each lane that has any.
  __device__ void enqueue(uint32_t& passed, uint32_t step, uint32_t end) {
    const int pair = __ffs(passed) - 1;
    const uint32_t column = step + Filter::column_of(pair);
    const bool real = passed != 0 && column < end;
    const unsigned lanes = __ballot_sync(kAllLanes, real);
    if (real) queue_[queued_ + rank_among(lanes)] = {uint32_t(Filter::row_of(pair)), column};
    queued_ += __popc(lanes);
    passed &= passed - 1;
  }

  __device__ void score_queued() {
    __syncwarp();
    const int count = std::min(queued_, int{kWarp});
    queued_ -= count;
    Pair pair{0, 0, kRejected};
    uint32_t place = 0;
    if (lane_index() < count) {
      const uint2 queued = queue_[queued_ + lane_index()];
      place = queued.x;
      const uint32_t row = task_.rows.begin + place;
      if (a_.ranges[row].contains(queued.y)) {
        const double floor = a_.floors[row];
        const double score = a_.rules.template score<std::is_same_v<Filter, RecordFilter>>(
            a_.rows, row, a_.columns, queued.y, floor, [&](size_t text, Symbols other, double bar) {
              return score_by_planes<Words>(a_.rules.scoring, a_.rows, a_.planes, text, other, bar);
            });
        if (score >= floor)
          pair = {a_.rows.records[row].entry, a_.columns.records[queued.y].entry, score};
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

  // Lanes that have the same row take turns at its heap.
  __device__ void offer(bool found, uint32_t place, const Pair& pair) {
    const int rivals_ahead = rank_among(__match_any_sync(kAllLanes, found ? place : kNone));
    Pair* const heap = a_.pairs + (index_ * a_.task_rows + place) * a_.keep;
    double& floor = a_.floors[task_.rows.begin + place];
    bool raised = false;
    for (int turn = 0; __any_sync(kAllLanes, found && rivals_ahead >= turn); ++turn) {
      if (found && rivals_ahead == turn && Better()(pair, heap[0])) {
        replace_worst(heap, a_.keep, pair, Better());
        if (heap[0].score > floor) {
          floor = heap[0].score;
          raised = true;
        }
      }
      __syncwarp();
    }
    raised_ |= __any_sync(kAllLanes, raised) != 0;
  }

  const ScanArguments& a_;
  const size_t index_;
  const Task task_;
  uint2* const queue_;  // (row within the task, column)
  int queued_ = 0;
  unsigned long long deadline_ = 0;
  bool full_ = false;
  bool raised_ = false;
};

constexpr int kScanBlockThreads = 128;
// The filter waits on memory, so for short rows more warps are worth some spilled registers.
constexpr int kShortRowBlocks = 8;

template <int Words, class Filter>
__global__ __launch_bounds__(kScanBlockThreads, Words == 1 ? kShortRowBlocks : 1) void scan_tasks(
    const __grid_constant__ ScanArguments arguments) {
  __shared__ uint2 queues[kScanBlockThreads / kWarp][2 * kWarp];
  const size_t index = thread_index() / kWarp;
  if (index >= arguments.tasks.size()) return;
  ScanWarp<Words, Filter>(arguments, index, queues[threadIdx.x / kWarp]).run();
}

}  // namespace pgk::jaro_winkler
