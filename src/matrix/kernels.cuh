// The matrix's kernels. A lane holds one column; a row is the same for all of a block's lanes.
#pragma once

#include "measures/jaro_winkler/planes.cuh"

namespace pgk::matrix {

using jaro_winkler::FastDivisor;
using jaro_winkler::Formula;
using jaro_winkler::kMaxPrefix;

// Short texts in a small alphabet, which is most of them, are matched by tables in shared memory.
constexpr int kShortLength = 32;
constexpr int kTableSymbols = 128;
constexpr int kTableDepth = 7;
constexpr int kTableRows = 32;

struct GridArguments {
  Formula formula;
  TextsView rows;
  Planes planes;
  TextsView columns;
  uint32_t width;
  std::span<const uint32_t> band;  // row texts
  float* scores;                   // [place in band][column]

  __device__ bool is_short_row(uint32_t row) const {
    return rows.fields[row].length <= kShortLength && planes.depths[row] <= kTableDepth;
  }
};

// Scores the rows of these lengths against these columns, but for what score_short does.
template <int Words>
__global__ void score_any(const __grid_constant__ GridArguments a, Range lengths, Range columns) {
  const uint32_t blocks_across = ceil_div(columns.size(), kBlockThreads);
  const uint32_t place = blockIdx.x / blocks_across;
  const uint32_t column = columns.begin + blockIdx.x % blocks_across * kBlockThreads + threadIdx.x;
  const uint32_t row = a.band[place];
  if (column >= columns.end || !lengths.contains(a.rows.fields[row].length)) return;
  const Symbols text = a.columns[column];
  if (a.is_short_row(row) && text.size() <= kShortLength) return;
  a.scores[size_t{place} * a.width + column] = static_cast<float>(
      jaro_winkler::score_by_planes<Words>(a.formula, a.rows, a.planes, row, text, 0));
}

struct ShortRows {
  uint32_t masks[kTableRows][kTableSymbols + 1];  // the last is for symbols that no row has
  int lengths[kTableRows];                        // negative for a row that is not short
  int run_ends[kTableRows];                       // the next row of another length
  double reciprocals[kShortLength + 1];
};

// `match`, unrolled for a text of at most Length symbols, so that it stays in registers.
template <int Length>
__device__ __forceinline__ jaro_winkler::Matches match_unrolled(const uint32_t (&same)[Length],
                                                                const uint32_t (&windows)[Length]) {
  uint32_t is_matched[Length];
  uint32_t taken = 0;
#pragma unroll
  for (int j = 0; j < Length; ++j) {
    const uint32_t free = same[j] & windows[j] & ~taken;
    taken |= free & -free;
    // The compiler would make a comparison and a selection of std::min.
    asm("min.u32 %0, %1, 1;" : "=r"(is_matched[j]) : "r"(free));
  }
  // Each position keeps what the last symbol said of it while it was pending: that is its partner.
  uint32_t pending = taken;
  uint32_t in_order = 0;
#pragma unroll
  for (int j = 0; j < Length; ++j) {
    in_order = (pending & same[j]) | (~pending & in_order);
    pending &= pending - is_matched[j];
  }
  return {__popc(taken), __popc(taken & ~in_order)};
}

template <int Length>
__device__ __forceinline__ void score_short_column(const GridArguments& a, const ShortRows& rows,
                                                   Symbols text, bool wanted, float* scores) {
  uint32_t symbols[Length];
#pragma unroll
  for (int j = 0; j < Length; ++j) {
    symbols[j] = j < text.size() ? std::min<Symbol>(text[j], +kTableSymbols) : kTableSymbols;
  }
  const auto divisor = [&](int count) { return FastDivisor{count, rows.reciprocals[count]}; };
  const FastDivisor column = divisor(static_cast<int>(text.size()));

  // Rows come by length, so what depends on that is worked out once for each run of them.
  for (int first = 0, end = 0; first < kTableRows; first = end) {
    const int length = rows.lengths[first];
    // A long column has no registers to keep its windows in.
    end = Length > 18 ? first + 1 : rows.run_ends[first];
    if (length < 0) continue;
    const FastDivisor row_length = divisor(length);
    const int distance = jaro_winkler::reach(length, column.count);
    const uint64_t window = ((uint64_t{2} << 2 * distance) - 1) << (32 - distance);
    uint32_t windows[Length];
#pragma unroll
    for (int j = 0; j < Length; ++j) windows[j] = (window << j) >> 32;

#pragma unroll 1
    for (int row = first; row < end; ++row) {
      uint32_t same[Length];
#pragma unroll
      for (int j = 0; j < Length; ++j) same[j] = rows.masks[row][symbols[j]];
      const jaro_winkler::Matches matches = match_unrolled(same, windows);
      uint32_t in_place = 0;
#pragma unroll
      for (int j = 0; j < kMaxPrefix; ++j) in_place |= same[j] & 1U << j;
      const double value =
          jaro_winkler::score_by(a.formula, row_length, column, divisor(matches.count),
                                 matches.out_of_order, __popc(in_place & ~(in_place + 1)));
      if (wanted) scores[size_t(row) * a.width] = static_cast<float>(value);
    }
  }
}

// Unrolls no further than the warp's longest column needs.
template <int Length, class... Arguments>
__device__ __forceinline__ void score_up_to(int longest, const Arguments&... arguments) {
  if constexpr (Length < kShortLength) {
    constexpr int kNext = Length + (Length < 10 ? 2 : Length < 16 ? 1 : Length < 20 ? 2 : 4);
    if (longest > Length) return score_up_to<kNext>(longest, arguments...);
  }
  score_short_column<Length>(arguments...);
}

// Scores short rows against short columns among the first `end`.
__global__ __launch_bounds__(kBlockThreads,
                             3) void score_short(const __grid_constant__ GridArguments a,
                                                 uint32_t end) {
  __shared__ ShortRows rows;
  const uint32_t blocks_down = ceil_div(a.band.size(), kTableRows);
  const uint32_t first = blockIdx.x % blocks_down * kTableRows;
  const int count = std::min<size_t>(+kTableRows, a.band.size() - first);

  for (int i = threadIdx.x; i < sizeof rows.masks / sizeof(uint32_t); i += kBlockThreads)
    (&rows.masks[0][0])[i] = 0;
  if (threadIdx.x <= kShortLength)
    rows.reciprocals[threadIdx.x] = FastDivisor{int(threadIdx.x)}.reciprocal;
  __syncthreads();
  constexpr int kThreadsPerRow = kBlockThreads / kTableRows;
  if (const int row = threadIdx.x / kThreadsPerRow; row >= count) {
    if (threadIdx.x % kThreadsPerRow == 0) rows.lengths[row] = -1;
  } else {
    const bool is_short = a.is_short_row(a.band[first + row]);
    const Symbols symbols = a.rows[a.band[first + row]];
    for (size_t i = threadIdx.x % kThreadsPerRow; is_short && i < symbols.size();
         i += kThreadsPerRow) {
      atomicOr(&rows.masks[row][symbols[i]], 1U << i);
    }
    if (threadIdx.x % kThreadsPerRow == 0) rows.lengths[row] = is_short ? int(symbols.size()) : -1;
  }
  __syncthreads();
  if (threadIdx.x < kTableRows) {
    static_assert(kTableRows == kWarp);
    const unsigned equal = __match_any_sync(kAllLanes, rows.lengths[threadIdx.x]) >> threadIdx.x;
    rows.run_ends[threadIdx.x] = threadIdx.x + __popc(equal & ~(equal + 1));
  }
  __syncthreads();

  // The longest columns first, so that the last blocks to finish are short ones.
  const uint32_t column = (gridDim.x - 1 - blockIdx.x) / blocks_down * kBlockThreads + threadIdx.x;
  const bool wanted = column < end && a.columns.fields[column].length <= kShortLength;
  const Symbols text = wanted ? a.columns[column] : Symbols();
  int longest = static_cast<int>(text.size());
  for (int lanes = kWarp / 2; lanes > 0; lanes /= 2) {
    longest = std::max(longest, __shfl_xor_sync(kAllLanes, longest, lanes));
  }
  score_up_to<kMaxPrefix>(longest, a, rows, text, wanted,
                          a.scores + size_t{first} * a.width + column);
}

// Puts the scores of distinct texts in their cells. Reads are scattered within a row, so a block
// takes a long run of cells, whose rows then stay in its cache.
constexpr int kSpreadThreads = 1024;
constexpr int kSpreadCells = 16;
__global__ __launch_bounds__(kSpreadThreads) void spread(
    const float* __restrict__ scores, uint32_t width, const uint32_t* __restrict__ places,
    const uint32_t* __restrict__ column_texts, uint32_t columns, float* __restrict__ cells,
    uint32_t count) {
#pragma unroll 4
  for (int i = 0; i < kSpreadCells; ++i) {
    const uint32_t cell = (blockIdx.x * kSpreadCells + i) * kSpreadThreads + threadIdx.x;
    const uint32_t read = std::min(cell, count - 1);
    const float value = scores[places[read / columns] * width + column_texts[read % columns]];
    if (cell < count) cells[cell] = value;
  }
}

}  // namespace pgk::matrix
