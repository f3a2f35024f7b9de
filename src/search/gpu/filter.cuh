// The GPU's filters. A warp holds a task's 64 rows and tests them against 8 columns a step, 16
// pairs a lane.
//
// A filter has open(tile), false if no row can match in the tile; load(column) and test(step),
// which gives each of the lane's pairs a margin and is true if any in the warp passes; and row_of
// and column_of for those pairs.
#pragma once

#include "runtime/gpu.cuh"
#include "search/tasks.h"

namespace pgk::jaro_winkler {

constexpr int kStepColumns = 8;
constexpr int kLanePairs = kGpuTaskRows * kStepColumns / kWarp;
constexpr int kLaneRows = kGpuTaskRows / kWarp;

// The rows whose bounds a lane works out: its own number, and 32 more.
struct LaneRows {
  uint32_t row[kLaneRows];   // the task's last, for those past its end
  Range columns[kLaneRows];  // empty for a row that takes no part
};

// A pair passes if its margin is not negative.
using Margins = int[kLanePairs];

__device__ inline bool any_passes(const Margins& margins) {
  int all = -1;
#pragma unroll
  for (int i = 0; i < kLanePairs; ++i) all &= margins[i];
  return __any_sync(kAllLanes, all >= 0);
}

// A bit for each pair that passes.
__device__ inline uint32_t not_negative(const Margins& margins) {
  uint32_t signs = 0;
#pragma unroll
  for (int i = kLanePairs - 1; i >= 0; --i) signs = __funnelshift_l(margins[i], signs, 1);
  return signs ^ ((1U << kLanePairs) - 1);
}

// Counts the features that plain texts share. That is a product of bit matrices, which tensor
// cores do from Ampere on.
class TextFilter {
 public:
  __device__ TextFilter(const Rules& rules, const Records& rows, const Records& columns,
                        [[maybe_unused]] Range task_rows, const LaneRows& own)
      : scoring_(rules.scoring), columns_(columns.signatures) {
    for (int i = 0; i < kLaneRows; ++i) {
      const Record record = rows.records[own.row[i]];
      const Signature signature = rows.signatures[own.row[i]];
      lengths_[i] = record.length;
      heads_[i] = record.head;
      features_[i] = 0;
      for (const uint32_t word : signature.words) features_[i] += __popc(word);
#if __CUDA_ARCH__ < 800
      rows_[i] = signature;
#endif
    }
#if __CUDA_ARCH__ >= 800
    for (int i = 0; i < kHeldRows; ++i) {
      const uint32_t row = std::min(task_rows.begin + row_of(2 * i), task_rows.end - 1);
      rows_[i] = quarter(rows.signatures[row]);
    }
#endif
  }

  __device__ bool open(const Tile& tile, const LaneRows& own, const double* floors) {
    int starts[kLaneRows];
    bool any = false;
    for (int i = 0; i < kLaneRows; ++i) {
      const int spare = (own.columns[i] & tile.columns).empty()
                            ? -1
                            : tile.spare(scoring_, lengths_[i], heads_[i], floors[own.row[i]]);
      // Counting shared features from here, a pair passes if it reaches 0.
      starts[i] = spare < 0 ? -kSignatureBits - 1 : spare - features_[i];
      any |= spare >= 0;
    }
    if (!__any_sync(kAllLanes, any)) return false;
#pragma unroll
    for (int i = 0; i < kHeldRows; ++i) {
      starts_[i] = __shfl_sync(kAllLanes, starts[i * kLaneRows / kHeldRows], held_row(i) % kWarp);
    }
    return true;
  }

#if __CUDA_ARCH__ >= 800
  // The layout is that of mma.m16n8k256: four lanes share a row or a column, a quarter each.
  using Step = uint2;
  static constexpr int kStepsInFlight = 4;
  __device__ static int row_of(int pair) { return pair / 2 * 8 + lane_index() / 4; }
  __device__ static int column_of(int pair) { return lane_index() % 4 * 2 + pair % 2; }

  __device__ Step load(uint32_t column, uint32_t end) const {
    return quarter(columns_[std::min(column + lane_index() / 4, end - 1)]);
  }

  __device__ bool test(Step step, Margins& margins) const {
#pragma unroll
    for (int i = 0; i < kHeldRows; i += 2) {
      asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
          "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %10, %11, %11};"
          : "=r"(margins[2 * i]), "=r"(margins[2 * i + 1]), "=r"(margins[2 * i + 2]),
            "=r"(margins[2 * i + 3])
          : "r"(rows_[i].x), "r"(rows_[i + 1].x), "r"(rows_[i].y), "r"(rows_[i + 1].y), "r"(step.x),
            "r"(step.y), "r"(starts_[i]), "r"(starts_[i + 1]));
    }
    return any_passes(margins);
  }

 private:
  static constexpr int kHeldRows = 8;
  __device__ static int held_row(int i) { return row_of(2 * i); }
  __device__ static uint2 quarter(const Signature& signature) {
    return __ldg(reinterpret_cast<const uint2*>(signature.words) + lane_index() % 4);
  }
  uint2 rows_[kHeldRows];
#else
  using Step = Range;
  static constexpr int kStepsInFlight = 1;
  __device__ static int row_of(int pair) { return held_row(pair % kLaneRows); }
  __device__ static int column_of(int pair) { return pair / kLaneRows; }

  __device__ Step load(uint32_t column, uint32_t end) const { return {column, end}; }

  __device__ bool test(Step step, Margins& margins) const {
#pragma unroll
    for (int pair = 0; pair < kLanePairs; ++pair) {
      const Signature column = columns_[std::min(step.begin + column_of(pair), step.end - 1)];
      margins[pair] = starts_[pair % kLaneRows];
      for (int i = 0; i < kSignatureBits / 32; ++i) {
        margins[pair] += __popc(rows_[pair % kLaneRows].words[i] & column.words[i]);
      }
    }
    return any_passes(margins);
  }

 private:
  static constexpr int kHeldRows = kLaneRows;
  __device__ static int held_row(int i) { return i * kWarp + lane_index(); }
  Signature rows_[kHeldRows];
#endif

  Scoring scoring_;
  const Signature* columns_;
  int lengths_[kLaneRows];
  uint32_t heads_[kLaneRows];
  int features_[kLaneRows];
  int starts_[kHeldRows];
};

// Takes each field's least loss from what a pair of records may lose.
class RecordFilter {
 public:
  __device__ RecordFilter(const Rules& rules, const Records& rows, const Records& columns,
                          Range /*task_rows*/, const LaneRows& own)
      : rules_(rules), columns_(columns.sketches) {
    for (int i = 0; i < kLaneRows; ++i) rows_[i] = rows.sketches + own.row[i] * rows.fields;
  }

  __device__ bool open(const Tile& tile, const LaneRows& own, const double* floors) {
    for (int i = 0; i < kLaneRows; ++i) {
      allowances_[i] = (own.columns[i] & tile.columns).empty()
                           ? INT32_MIN / 2
                           : rules_.coarse_allowance(floors[own.row[i]]);
    }
    return true;
  }

  using Step = Range;
  static constexpr int kStepsInFlight = 1;
  __device__ static int row_of(int pair) { return pair % kLaneRows * kWarp + lane_index(); }
  __device__ static int column_of(int pair) { return pair / kLaneRows; }

  __device__ Step load(uint32_t column, uint32_t end) const { return {column, end}; }

  __device__ bool test(Step step, Margins& margins) const {
    const uint32_t fields = rules_.weights.size();
#pragma unroll
    for (int pair = 0; pair < kLanePairs; ++pair) margins[pair] = allowances_[pair % kLaneRows];
    for (uint32_t field = 0; field < fields; ++field) {
      const Weight weight = rules_.weights[field];
      Sketch rows[kLaneRows];
      for (int i = 0; i < kLaneRows; ++i) rows[i] = read(rows_[i] + field);
#pragma unroll
      for (int j = 0; j < kStepColumns; ++j) {
        const Sketch column =
            read(columns_ + std::min(step.begin + j, step.end - 1) * fields + field);
        for (int i = 0; i < kLaneRows; ++i) {
          margins[j * kLaneRows + i] -= least_loss(rows[i], column, weight);
        }
      }
      if (!any_passes(margins)) return false;
    }
    return true;
  }

 private:
  __device__ static Sketch read(const Sketch* sketch) {
    const uint4 bits = __ldg(reinterpret_cast<const uint4*>(sketch));
    return {bits.x, bits.y, int32_t(bits.z), uint16_t(bits.w), uint16_t(bits.w >> 16)};
  }

  const Rules& rules_;
  const Sketch* columns_;
  const Sketch* rows_[kLaneRows];
  int allowances_[kLaneRows];
};

}  // namespace pgk::jaro_winkler
