// What the host and the search kernel tell each other.
#pragma once

#include "search/gpu/filter.cuh"
#include "text/gpu_texts.cuh"

namespace pgk::search {

struct Cursor {
  uint32_t visit;
  uint32_t target;  // the next one in that visit's tile, or 0
};

// Zeroed before each launch.
struct Turn {
  unsigned long long start;
  unsigned long long visits;
  unsigned long long scored;
  uint32_t pairs;
  uint32_t paused;
};

// The most pairs that a warp adds after the buffer is full.
constexpr size_t kWarpOvershoot = kGpuTaskQueries * kStepTargets + 3 * kWarp;

struct ScanArguments {
  TextsView queries;
  Planes planes;
  TextsView targets;
  const Tile* tiles;
  const Range* ranges;
  Range lengths;
  Range prefixes;
  double* cutoffs;  // for each query; they only rise, and any value that one had is a valid cutoff

  std::span<const Task> tasks;
  Cursor* cursors;
  Turn* turn;

  // With `keep`, a heap of that many for each of a task's `task_queries`. Without, a buffer that
  // counts as full at `enough_pairs`.
  Pair* pairs;
  uint32_t keep;
  bool first_found;
  uint32_t task_queries;
  uint32_t enough_pairs;
};

// Launches a warp for each task, of the kernel for queries of so many words.
using Launch = std::function<void(int words, const ScanArguments&)>;

// Leaves queries longer than kMaxBitParallel to the CPU.
std::unique_ptr<Scanner> launching_scanner(Gpu& gpu, const TiledTargets& targets, Launch launch);

}  // namespace pgk::search
