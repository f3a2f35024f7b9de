// Searches the lists on the GPU. measures/tfidf/bound.h has the method.
//
// A block takes one query through the targets a window at a time, with their tallies in shared
// memory. Each warp reads some of the lists, and then each thread scores some of the candidates. It
// can pause between windows, and goes on from there in the next launch.
#pragma once

#include "measures/tfidf/bound.h"
#include "measures/tfidf/lists.h"
#include "search/gpu/kernel.cuh"

namespace pgk::tfidf {

// A thread stands for each list. The CPU takes queries that have more.
constexpr uint32_t kMostGpuLists = kBlockThreads;
// One thread keeps the heap, and a window's pairs would take it too long in a deeper one.
constexpr uint32_t kMostGpuKeep = 256;

struct GpuQuery {
  Query query;
  uint32_t first_rank;
  uint32_t entry;
  Range texts;
  Range places;  // those that are left; none if it is done, or not for the GPU
  double cutoff;
  uint32_t rounds_done;  // in the first window that is left
  bool is_begun;
};

struct Arguments {
  ListsView lists;
  std::span<const uint32_t> window_ends;
  std::span<GpuQuery> queries;
  const uint32_t* ranks;
  // With `keep`, a heap of that many for each query. Without, a buffer of at least kBlockThreads.
  std::span<search::Pair> pairs;
  uint32_t keep;
  bool first_found;
  search::Turn* turn;  // whose `visits` are the queries that were finished
  uint32_t* reserved;  // of the buffer, also in vain
};

// The first of `range` for which is_before() fails.
template <class IsBefore>
__device__ uint32_t first_not(Range range, const IsBefore& is_before) {
  while (!range.empty()) {
    const uint32_t middle = range.begin + range.size() / 2;
    range = is_before(middle) ? Range{middle + 1, range.end} : Range{range.begin, middle};
  }
  return range.begin;
}

struct BlockMemory {
  static constexpr uint32_t kTallyWords = kGpuWindow / 2;
  static_assert(kGpuWindow == 64 * kBlockThreads);

  alignas(16) uint32_t tallies[kTallyWords];  // two in a word
  // Bit b of a thread's two words is for the target at b * kBlockThreads + thread in the window.
  uint32_t candidates[2][kBlockThreads];
  uint32_t ranks[kMostGpuLists];
  uint32_t masses[kMostGpuLists];
  float rests[kMostGpuLists];
  Range lists[kMostGpuLists];  // what is left of each
  search::Pair offers[kBlockThreads];
  uint32_t offer_count;
  uint32_t first_pair;  // that the offers get in the buffer; kNone if it is full
  unsigned long long deadline;
  double cutoff;
};

// Every thread of the block calls each member, unless it says otherwise.
class BlockSearch {
 public:
  __device__ BlockSearch(const Arguments& arguments, BlockMemory& memory)
      : a_(arguments),
        m_(memory),
        q_(arguments.queries[blockIdx.x]),
        heap_(a_.pairs.data() + size_t{blockIdx.x} * a_.keep) {}

  __device__ void run() {
    if (q_.places.empty()) return;
    if (begin_turn()) {
      load_query();
      if (!q_.is_begun && a_.keep > 0) guess_cutoff();
      q_.is_begun = true;
      sweep();
    }
    if (threadIdx.x != 0) return;
    atomicAdd(&a_.turn->scored, scored_);
    a_.queries[blockIdx.x] = q_;
    if (q_.places.empty()) atomicAdd(&a_.turn->visits, 1);
    if (!q_.places.empty()) a_.turn->paused = 1;
  }

 private:
  // The first block starts the clock, and always gets to work.
  __device__ bool begin_turn() {
    bool is_late = false;
    if (threadIdx.x == 0) {
      const unsigned long long now = search::nanoseconds();
      const unsigned long long start = atomicCAS(&a_.turn->start, 0, now);
      m_.deadline = (start == 0 ? now : start) + search::kGpuTurnNanoseconds;
      m_.cutoff = q_.cutoff;
      m_.offer_count = 0;
      is_late = now > m_.deadline || Relaxed(*a_.reserved).load() > a_.pairs.size();
    }
    return __syncthreads_or(is_late) == 0;
  }

  __device__ bool is_late() const {
    return __syncthreads_or(threadIdx.x == 0 && search::nanoseconds() > m_.deadline) != 0;
  }

  __device__ bool has_list() const { return threadIdx.x < q_.query.size; }

  __device__ void load_query() {
    if (has_list()) {
      const uint32_t rank = a_.ranks[q_.first_rank + threadIdx.x];
      m_.ranks[threadIdx.x] = rank;
      m_.masses[threadIdx.x] = a_.lists.masses[rank];
      m_.lists[threadIdx.x] = {a_.lists.starts[rank], a_.lists.starts[rank + 1]};
    }
    m_.candidates[0][threadIdx.x] = m_.candidates[1][threadIdx.x] = 0;
    clear_tallies();
    __syncthreads();
    Mass rest = 0;
    for (uint32_t i = threadIdx.x; i < q_.query.size; ++i) rest += m_.masses[i];
    m_.rests[threadIdx.x] = static_cast<float>(rest);
  }

  __device__ void clear_tallies() {
    auto* const vectors = reinterpret_cast<uint4*>(m_.tallies);
    for (uint32_t i = threadIdx.x; i < BlockMemory::kTallyWords / 4; i += kBlockThreads)
      vectors[i] = {};
  }

  __device__ void clear_heap() {
    for (uint32_t i = threadIdx.x; i < a_.keep; i += kBlockThreads) heap_[i] = search::kNoPair;
    __syncthreads();
  }

  // Each warp scores those of one rare list that are nearest to the query in weight. Their kth best
  // score is a cutoff for the sweep, which will meet them again.
  __device__ void guess_cutoff() {
    clear_heap();
    uint32_t place = kNone;
    if (threadIdx.x / kWarp < q_.query.size) {
      const Range list = m_.lists[threadIdx.x / kWarp];
      const float norm = norm_of(q_.query.mass);
      const uint32_t middle = first_not(list, [&](uint32_t i) {
        const uint32_t other = a_.lists.places[i];
        return other < q_.places.begin || (other < q_.places.end && a_.lists.norms[other] < norm);
      });
      const uint32_t i = std::max(middle, list.begin + kWarp / 2) - kWarp / 2 + lane_index();
      if (i < list.end) place = a_.lists.places[i];
    }
    // None may count twice.
    uint32_t& claim = m_.tallies[place % BlockMemory::kTallyWords];
    const bool is_own = q_.places.contains(place) && atomicExch(&claim, 1) == 0;
    score_round(is_own ? place : kNone);
    if (is_own) claim = 0;
    if (q_.cutoff != search::kSatisfied) clear_heap();
  }

  __device__ void sweep() {
    const float* const norms = a_.lists.norms;
    const uint32_t* window_end = &a_.window_ends[first_not(
        {0, static_cast<uint32_t>(a_.window_ends.size())},
        [&](uint32_t i) { return a_.window_ends[i] <= q_.places.begin; })];
    for (bool is_first = true; !q_.places.empty() && q_.cutoff != search::kSatisfied;
         q_.places.begin = *window_end++) {
      const Bound bound(q_.query.mass, q_.query.listed, q_.cutoff);
      const Range window = q_.places & Range{0, *window_end};
      if (norms[window.end - 1] < bound.least_norm()) continue;
      const float lightest = std::max(norms[window.begin], bound.least_norm());
      if (!bound.can_reach(lightest)) break;
      if (!is_first && is_late()) return;
      if (is_first && has_list()) {
        Range& list = m_.lists[threadIdx.x];
        list.begin = first_not(list, [&](uint32_t i) { return a_.lists.places[i] < window.begin; });
      }
      is_first = false;
      if (!search_window(bound, window, lightest)) return;
    }
    q_.places = {};
  }

  // False if the buffer is full.
  __device__ bool search_window(const Bound& bound, Range window, float lightest) {
    const uint32_t count =
        __syncthreads_count(has_list() && bound.reads(m_.rests[threadIdx.x], lightest));
    const float unread = count < q_.query.size ? m_.rests[count] : 0;
    const auto least = static_cast<int>(bound.least_tally(lightest, unread));
    for (uint32_t list = threadIdx.x / kWarp; list < count; list += kBlockThreads / kWarp)
      read_list(m_.lists[list], window, bound.tally_of(m_.masses[list]), least);
    __syncthreads();

    uint64_t candidates = 0;
    for (uint64_t high = take_candidates(); high != 0; high &= high - 1) {
      const uint32_t at = offset_of_lowest(high);
      const float norm = a_.lists.norms[window.begin + at];
      const auto tally = static_cast<float>(m_.tallies[at / 2] >> at % 2 * 16 & UINT16_MAX);
      if (tally >= bound.least_tally(norm, unread) && norm >= bound.least_norm())
        candidates |= high & -high;
    }
    // Without heaps the cutoff stays, and so a window has the same rounds each time.
    for (uint32_t round = 0; __syncthreads_or(candidates != 0) != 0; ++round) {
      if (round >= q_.rounds_done &&
          !score_round(candidates != 0 ? window.begin + offset_of_lowest(candidates) : kNone)) {
        q_.rounds_done = round;
        return false;
      }
      candidates &= candidates - 1;
    }
    q_.rounds_done = 0;
    clear_tallies();
    return true;
  }

  __device__ uint64_t take_candidates() {
    const uint64_t high = uint64_t{m_.candidates[1][threadIdx.x]} << 32;
    const uint64_t both = high | m_.candidates[0][threadIdx.x];
    m_.candidates[0][threadIdx.x] = m_.candidates[1][threadIdx.x] = 0;
    return both;
  }

  __device__ static uint32_t offset_of_lowest(uint64_t candidates) {
    return (__ffsll(static_cast<long long>(candidates)) - 1) * kBlockThreads + threadIdx.x;
  }

  // By one warp.
  __device__ void read_list(Range& list, Range window, int added, int least) {
    constexpr int kInFlight = 4;
    Range left = list;
    for (int taken = kInFlight * kWarp; taken == kInFlight * kWarp; left.begin += taken) {
      uint32_t places[kInFlight];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const uint32_t at = left.begin + i * kWarp + lane_index();
        places[i] = at < left.end ? a_.lists.places[at] : kNone;
      }
      taken = 0;
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        taken += __popc(__ballot_sync(kAllLanes, places[i] < window.end));
        if (window.contains(places[i])) tally(places[i] - window.begin, added, least);
      }
    }
    __syncwarp();
    if (lane_index() == 0) list = left;
  }

  // By one thread.
  __device__ void tally(uint32_t at, int added, int least) {
    const int shift = at % 2 * 16;
    const int before = atomicAdd(&m_.tallies[at / 2], added << shift) >> shift & UINT16_MAX;
    const uint32_t bit = at / kBlockThreads;
    if (before + added >= least)
      atomicOr(&m_.candidates[bit / 32][at % kBlockThreads], 1U << bit % 32);
  }

  // By one thread.
  __device__ double score(const Target& target) {
    Mass shared = 0;
    for (uint32_t i = target.trigrams.begin; i < target.trigrams.end; ++i) {
      const uint32_t rank = a_.lists.ranks[i];
      const uint32_t own =
          first_not({0, q_.query.size - 1}, [&](uint32_t at) { return m_.ranks[at] < rank; });
      if (m_.ranks[own] == rank) shared += m_.masses[own];
    }
    return cosine(shared, q_.query.mass, target.mass);
  }

  // Each thread scores a target, or none. False if the buffer has no room for their pairs.
  __device__ bool score_round(uint32_t place) {
    scored_ += __syncthreads_count(place != kNone);
    bool is_offered = false;
    if (place != kNone && q_.cutoff != search::kSatisfied) {
      const Target target = a_.lists.targets[place];
      const search::Pair pair{q_.entry, target.entry, score(target)};
      is_offered = pair.score >= q_.cutoff && q_.texts.contains(target.text);
      if (is_offered) m_.offers[atomicAdd(&m_.offer_count, 1)] = pair;
    }
    const uint32_t count = __syncthreads_count(is_offered);
    if (count == 0) return true;
    if (threadIdx.x == 0) {
      m_.offer_count = 0;
      a_.keep > 0 ? keep_best(count) : reserve(count);
    }
    __syncthreads();
    q_.cutoff = m_.cutoff;
    if (a_.keep > 0) return true;
    if (m_.first_pair == kNone) return false;
    if (threadIdx.x < count) a_.pairs[m_.first_pair + threadIdx.x] = m_.offers[threadIdx.x];
    return true;
  }

  // By one thread.
  __device__ void keep_best(uint32_t count) {
    search::Pair worst = heap_[0];
    for (uint32_t i = 0; i < count; ++i) {
      if (!search::Better()(m_.offers[i], worst)) continue;
      replace_worst(heap_, a_.keep, m_.offers[i], search::Better());
      worst = heap_[0];
    }
    m_.cutoff = a_.first_found ? search::kSatisfied : std::max(m_.cutoff, worst.score);
  }

  // By one thread. After one reservation fails all do, so the others leave no gap.
  __device__ void reserve(uint32_t count) {
    const uint32_t first = atomicAdd(a_.reserved, count);
    const bool fits = first + count <= a_.pairs.size();
    if (fits) atomicMax(&a_.turn->pairs, first + count);
    m_.first_pair = fits ? first : kNone;
  }

  const Arguments& a_;
  BlockMemory& m_;
  GpuQuery q_;  // each thread has the same
  search::Pair* const heap_;
  uint32_t scored_ = 0;
};

}  // namespace pgk::tfidf
