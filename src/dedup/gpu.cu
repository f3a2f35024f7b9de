#include "dedup/job.h"
#include "runtime/first_table.h"
#include "runtime/gpu.cuh"

namespace pgk::dedup {
namespace {

// Keeps each launch to a few milliseconds.
constexpr size_t kLaunchEntries = 16 * kMiB;
constexpr int kByteValues = 256;
static_assert(kBlockThreads == kByteValues);

template <class Keys>
__global__ void mark_duplicates(FirstTable<Keys> table, Passes passes, uint32_t pass, size_t begin,
                                size_t end, uint32_t* duplicates) {
  const size_t position = begin + thread_index();
  uint32_t duplicate = kNone;
  if (position < end) {
    const uint64_t hash = table.hash_at(position);
    if (passes.takes(pass, hash)) duplicate = table.insert(position, hash).duplicate;
  }
  const unsigned word = __ballot_sync(kAllLanes, duplicate == position);
  if (word != 0 && lane_index() == 0) atomicOr(&duplicates[position / kWarp], word);
  if (duplicate != position && duplicate != kNone)
    atomicOr(&duplicates[duplicate / kWarp], 1U << duplicate % kWarp);
}

// Single bytes need no hash table: each block keeps the first position of all 256 values.
__global__ void find_first_bytes(Bytes bytes, uint32_t* firsts) {
  __shared__ uint32_t seen[kByteValues];
  seen[threadIdx.x] = kNone;
  __syncthreads();

  const auto see = [&](uint8_t value, uint32_t position) {
    if (position < Relaxed(seen[value]).load()) atomicMin(&seen[value], position);
  };
  const size_t vectors = bytes.size() / sizeof(uint4);
  for (size_t i = thread_index(); i < vectors; i += size_t{gridDim.x} * blockDim.x) {
    const uint4 vector = reinterpret_cast<const uint4*>(bytes.data())[i];
    const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
    for (int j = 0; j < sizeof(uint4); ++j) see(words[j / 4] >> (j % 4 * 8), i * sizeof(uint4) + j);
  }
  const size_t tail = vectors * sizeof(uint4) + thread_index();
  if (tail < bytes.size()) see(bytes[tail], tail);

  __syncthreads();
  atomicMin(&firsts[threadIdx.x], seen[threadIdx.x]);
}

__global__ void unmark_firsts(const uint32_t* firsts, size_t count, uint32_t* duplicates) {
  const uint32_t first = firsts[threadIdx.x];
  if (first != kNone) atomicAnd(&duplicates[first / kWarp], ~(1U << first % kWarp));
  const size_t padding = count + threadIdx.x;
  if (padding < round_up(count, 64))
    atomicAnd(&duplicates[padding / kWarp], ~(1U << padding % kWarp));
}

uint32_t* halves(std::span<uint64_t> words) { return reinterpret_cast<uint32_t*>(words.data()); }

void mark(Gpu& gpu, const NumberKeys<1>& keys, std::span<uint64_t> duplicates) {
  const auto firsts = gpu.allocate<uint32_t>(kByteValues);
  const Bytes bytes = keys.column.bytes;
  gpu.compute([&](cudaStream_t) {
    gpu.fill(firsts.view(), 0xff);
    gpu.fill(duplicates, 0xff);
    gpu.launch(find_first_bytes, std::min(bytes.size(), Gpu::resident_threads()), bytes,
               firsts.data());
    gpu.launch(unmark_firsts, kByteValues, firsts.data(), bytes.size(), halves(duplicates));
  });
}

template <class Keys>
void mark(Gpu& gpu, const Keys& keys, std::span<uint64_t> duplicates) {
  const size_t count = keys.column.size();
  const Passes passes(keys.column, gpu.memory - keys.column.size_bytes() - duplicates.size_bytes());
  const auto slots = gpu.allocate<uint64_t>(passes.slots);
  const FirstTable<Keys> table{keys, slots};
  for (uint32_t pass = 0; pass < passes.count; ++pass) {
    gpu.context.for_ranges_in_order(count, kLaunchEntries, [&](size_t begin, size_t end) {
      gpu.compute([&](cudaStream_t) {
        if (begin == 0 && pass == 0) gpu.fill(duplicates, 0);
        if (begin == 0) gpu.fill(slots.view(), 0);
        gpu.launch(mark_duplicates<Keys>, end - begin, table, passes, pass, begin, end,
                   halves(duplicates));
      });
      gpu.context.advance_to(share(pass * count + end, passes.count * count));
    });
  }
}

}  // namespace

void Job::run(Gpu& gpu, Sink& sink) const {
  if (values.size() == 0) return;
  const DeviceColumn column = gpu.upload(values);
  const auto duplicates = gpu.allocate<uint64_t>(result_words());
  with_keys(column.view(), [&](const auto& keys) { mark(gpu, keys, duplicates); });
  sink.produce<uint64_t>(duplicates.size(), [&](size_t first, std::span<uint64_t> batch) {
    gpu.download(&duplicates[first], batch);
  });
}

}  // namespace pgk::dedup
