// The search on the cores: each task filters a tile, then scores what is left, pair by pair.
#include "jaro_winkler/corpus.h"
#include "jaro_winkler/cpu_filter.h"
#include "jaro_winkler/cpu_patch.h"
#include "jaro_winkler/device.h"
#include "jaro_winkler/pattern.h"
#include "runtime/heap.h"
#include "runtime/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "jaro_winkler/cpu_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef PGK_CPU_SCAN_TYPES  // this file is read once for each target
#define PGK_CPU_SCAN_TYPES
namespace pgk::jaro_winkler {

// What a task carries from tile to tile.
struct TaskState {
  Context& context;
  const Haystack& haystack;
  const Scan& scan;
  Range rows;
  FilterRows filter_rows;
  Pattern pattern;
  // All pairs found, or a heap of scan.keep for each row.
  std::vector<Pair>& found;
  Buffer<float> rough_scores = {};
};

}  // namespace pgk::jaro_winkler
#endif

HWY_BEFORE_NAMESPACE();
namespace pgk::jaro_winkler::HWY_NAMESPACE {

// Lists the columns of a set that are in `range`. The set's bit 0 is column `first`.
HWY_INLINE size_t list_columns(const ColumnSet& set, uint32_t first, Range range,
                               std::array<uint32_t, kTileColumns>& list) {
  unsigned occupied = 0;
  for (size_t word = 0; word < set.words.size(); ++word)
    occupied |= unsigned{set.words[word] != 0} << word;
  size_t count = 0;
  for (; occupied != 0; occupied &= occupied - 1) {
    const int word = std::countr_zero(occupied);
    const int base = static_cast<int>(first) + 64 * word;
    using Bits = Positions<uint64_t, 1>;
    const Bits in_range = Bits::below(static_cast<int>(range.end) - base) -
                          Bits::below(static_cast<int>(range.begin) - base);
    for (uint64_t bits = set.words[word] & in_range.words[0]; bits != 0; bits &= bits - 1) {
      list[count++] = base + std::countr_zero(bits);
    }
  }
  return count;
}

// Where many pairs survive, SIMD scores all of the tile in less time than it takes to score those
// one by one. Returns floats for each survivor's row, or null.
HWY_INLINE const float* score_roughly(TaskState& state, const Tile& tile,
                                      const Survivors& survivors) {
  if (tile.longest > 32) return nullptr;
  const size_t width = tile.columns.size();
  size_t pairs = 0;
  std::array<uint32_t, kCpuTaskRows> rows;
  for (size_t i = 0; i < survivors.count; ++i) {
    size_t passed = 0;
    for (const uint64_t word : survivors.columns[i].words) passed += count_ones(word);
    pairs += std::min<size_t>(passed,
                              (state.filter_rows.columns[survivors.rows[i]] & tile.columns).size());
    rows[i] = state.rows.begin + survivors.rows[i];
  }
  // Setting up a row or a column costs as much as one pair alone.
  if (pairs < survivors.count * width / kSimdSpeedup + survivors.count + width) return nullptr;

  if (state.rough_scores.size() < survivors.count * width)
    state.rough_scores = Buffer<float>(state.rows.size() * width);
  jaro_winkler::score_patch(state.context, {state.haystack.rules.scoring,
                                            state.haystack.alphabet_size,
                                            state.scan.rows.view(),
                                            state.haystack.columns.view(),
                                            {rows.data(), survivors.count},
                                            tile.columns,
                                            state.rough_scores.data(),
                                            width});
  return state.rough_scores.data();
}

// The filter's bound again, with this pair's own lengths and heads instead of its tile's.
HWY_INLINE bool could_reach(Scoring scoring, double floor, const Records& rows, size_t row,
                            const Records& columns, size_t column) {
  using Words = std::array<uint64_t, kSignatureBits / 64>;
  const auto a = std::bit_cast<Words>(rows.signatures[row]);
  const auto b = std::bit_cast<Words>(columns.signatures[column]);
  const Record& left = rows.records[row];
  const Record& right = columns.records[column];
  int left_matches = left.length;
  int right_matches = right.length;
  for (size_t i = 0; i < a.size(); ++i) {
    left_matches -= count_ones(a[i] & ~b[i]);
    right_matches -= count_ones(b[i] & ~a[i]);
  }
  return Bound(scoring, floor, common_head(left.head, right.head))
      .allows(left.length, right.length, std::min(left_matches, right_matches));
}

// Keeps the wanted ones, without a branch.
template <class Wanted>
HWY_INLINE size_t keep_if(std::span<uint32_t> columns, const Wanted& wanted) {
  size_t kept = 0;
  for (const uint32_t column : columns) {
    columns[kept] = column;
    kept += wanted(column) ? 1 : 0;
  }
  return kept;
}

template <bool Weighted>
HWY_FLATTEN void score_pairs(TaskState& state, const Tile& tile, const Survivors& survivors) {
  const Rules rules = state.haystack.rules;
  const Records rows = state.scan.rows.view();
  const Records columns = state.haystack.columns.view();
  const size_t keep = state.scan.keep;
  size_t symbols_read = 0;
  const auto score_field = [&](size_t row_text, Symbols text, double floor) {
    state.pattern.assign(rows[row_text]);
    symbols_read += text.size() + rows[row_text].size();
    return state.pattern.score(rules.scoring, text, floor);
  };

  const float* const rough_scores = Weighted ? nullptr : score_roughly(state, tile, survivors);
  for (size_t i = 0; i < survivors.count; ++i) {
    const uint32_t place = survivors.rows[i];
    const uint32_t row = state.rows.begin + place;
    const Range range = state.filter_rows.columns[place] & tile.columns;
    double& floor = state.filter_rows.floors[place];

    std::array<uint32_t, kTileColumns> candidates;
    size_t count = list_columns(survivors.columns[i], tile.columns.begin, range, candidates);
    // Rounding keeps order, so a float below the floor's is a score below the floor.
    const auto roughly_reaches = [&](uint32_t column) {
      return rough_scores[i * tile.columns.size() + column - tile.columns.begin] >=
             static_cast<float>(floor);
    };
    if (rough_scores != nullptr) {
      count = keep_if({candidates.data(), count}, roughly_reaches);
    } else if (!Weighted && state.haystack.filtered) {
      count = keep_if({candidates.data(), count}, [&](uint32_t column) {
        return could_reach(rules.scoring, floor, rows, row, columns, column);
      });
    }
    for (const uint32_t column : std::span(candidates.data(), count)) {
      if (rough_scores != nullptr && !roughly_reaches(column)) continue;  // the floor has risen
      const double score = rules.score<Weighted>(rows, row, columns, column, floor, score_field);
      if (symbols_read > kMiB) {
        symbols_read = 0;
        state.context.check();
      }
      if (score < floor) continue;
      const Pair pair{rows.records[row].entry, columns.records[column].entry, score};
      if (keep == 0) {
        state.found.push_back(pair);
      } else if (Pair* const heap = &state.found[place * keep]; Better()(pair, heap[0])) {
        replace_worst(heap, keep, pair, Better());
        floor = std::max(floor, heap[0].score);
      }
    }
  }
}

// Has no vectors. It is compiled for each target for the bit instructions that come with them.
void score_survivors(TaskState& state, const Tile& tile, const Survivors& survivors) {
  (state.haystack.rules.weights.empty() ? score_pairs<false> : score_pairs<true>)(state, tile,
                                                                                  survivors);
}

}  // namespace pgk::jaro_winkler::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::jaro_winkler {
namespace {

class CpuScanner : public Scanner {
 public:
  CpuScanner(Context& context, const Haystack& haystack)
      : context_(context), haystack_(haystack), bitmaps_(make_bitmaps(context, haystack)) {}

  // Works in rounds: tasks pause once a batch of pairs is waiting, since only the job's own
  // thread may wait for the reader.
  void scan(const Scan& scan) override {
    const Plan plan = plan_within_memory(scan);
    std::vector<Cursor> open;
    open.reserve(plan.tasks.size());
    for (const Task& task : plan.tasks) open.push_back({&task});

    while (!open.empty()) {
      std::atomic<size_t> waiting = 0;
      // From the last, whose rows are the longest, so that the last to finish are short.
      context_.for_each(open.size(), [&](size_t i) {
        if (waiting < batch_pairs_) resume(scan, plan, open[open.size() - 1 - i], waiting);
      });
      for (Cursor& cursor : open) {
        if (!cursor.found.empty()) scan.consume(std::exchange(cursor.found, {}));
      }
      std::erase_if(open,
                    [](const Cursor& cursor) { return cursor.visit == cursor.task->visits(); });
    }
  }

 private:
  struct Cursor {
    const Task* task;
    uint32_t visit = 0;
    std::vector<Pair> found = {};
  };

  // What tasks hold beyond the job's own estimate stays a small part of its memory.
  Plan plan_within_memory(const Scan& scan) const {
    const size_t threads = context_.threads();
    const size_t spare_pairs = context_.memory / 16 / sizeof(Pair);
    size_t tasks = threads == 1 ? 1 : kCpuTasksPerThread * threads;
    size_t rows = kCpuTaskRows;
    if (scan.keep == 0) {
      // Each thread may add a whole tile's pairs to a full batch.
      rows = std::clamp<size_t>(spare_pairs / (threads * kTileColumns), 1, rows);
    } else {
      // Tasks that share rows each have heaps for them.
      tasks = std::clamp<size_t>(spare_pairs / (std::min(rows, scan.rows.size()) * scan.keep), 1,
                                 tasks);
    }
    return plan_tasks(context_, haystack_, scan, rows, tasks);
  }

  // Runs a task to its end or, if it keeps all pairs, until enough are waiting.
  void resume(const Scan& scan, const Plan& plan, Cursor& cursor, std::atomic<size_t>& waiting) {
    constexpr uint32_t kVisitsPerReport = 64;
    const Task& task = *cursor.task;
    TaskState state{context_,
                    haystack_,
                    scan,
                    task.rows,
                    FilterRows(haystack_, scan, task),
                    Pattern(haystack_.alphabet_size),
                    cursor.found};
    std::fill_n(state.filter_rows.floors.begin(), task.rows.size(), scan.min_score);
    cursor.found.assign(size_t{task.rows.size()} * scan.keep, kNoPair);

    Survivors survivors;
    uint32_t reported = cursor.visit;
    const auto report = [&] {
      scan.advance(plan.share_per_visit * (cursor.visit - reported));
      reported = cursor.visit;
    };
    while (cursor.visit < task.visits() && waiting < batch_pairs_) {
      const uint32_t visit = cursor.visit++;
      if (cursor.visit - reported >= kVisitsPerReport) report();
      const uint32_t index = task.tile_at(visit);
      const Tile& tile = haystack_.tiles[index];
      if (!task.is_due(visit, tile)) continue;

      context_.check();
      if (haystack_.rules.weights.empty()) {
        filter_texts(state.filter_rows, haystack_.rules.scoring, tile,
                     bitmaps_.empty() ? nullptr : &bitmaps_[index], survivors);
      } else {
        filter_records(state.filter_rows, haystack_, tile, survivors);
      }
      if (survivors.count == 0) continue;
      const size_t before = cursor.found.size();
      PGK_FOR_THIS_PROCESSOR(score_survivors)(state, tile, survivors);
      report();
      if (cursor.found.size() > before) waiting += cursor.found.size() - before;
    }
    report();
    if (scan.keep > 0)
      std::erase_if(cursor.found, [](const Pair& pair) { return pair.left == kNone; });
  }

  Context& context_;
  const Haystack haystack_;
  const Buffer<TileBitmaps> bitmaps_;
  // Growing vectors take several times the room of their pairs.
  const size_t batch_pairs_ = std::min(kPairBatch, context_.memory / 8 / sizeof(Pair));
};

}  // namespace

std::unique_ptr<Scanner> cpu_scanner(Context& context, const Haystack& haystack) {
  return std::make_unique<CpuScanner>(context, haystack);
}

}  // namespace pgk::jaro_winkler
#endif
