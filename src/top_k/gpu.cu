// Top k on the GPU: one sort of the wanted groups' contenders, which takes less than their upload.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_select.cuh>

#include "runtime/cub.cuh"
#include "runtime/first_table.h"
#include "top_k/contender.h"

namespace pgk::top_k {
namespace {

struct DeviceGroups {
  DeviceGroups(Gpu& gpu, const Groups& groups)
      : keys(gpu.upload(groups.keys)), present(gpu.upload(groups.present.bits)) {}
  DeviceColumn keys;
  DeviceArray<uint8_t> present;
};

template <class Keys>
__global__ void list_groups(FirstTable<Keys> table, Presence present) {
  const size_t i = thread_index();
  if (i < table.keys.column.size() && present.has(i)) table.insert(i, table.hash_at(i));
}

template <class Keys>
__global__ void gather_contenders(FirstTable<Keys> table, Keys keys, Presence present,
                                  Scores scores, Contender* contenders, uint32_t* count) {
  const size_t i = thread_index();
  const uint32_t group = i < keys.column.size() && present.has(i) ? table.find(keys.key(i)) : kNone;
  const unsigned found = __ballot_sync(kAllLanes, group != kNone);
  uint32_t start = lane_index() == 0 && found != 0 ? atomicAdd(count, __popc(found)) : 0;
  start = __shfl_sync(kAllLanes, start, 0);
  if (group != kNone) contenders[start + rank_among(found)] = contender_at(scores, i, group);
}

struct PickAt {
  const Contender* sorted;
  uint32_t k;
  __host__ __device__ Pick operator()(uint32_t i) const {
    return {sorted[i].group, is_picked(sorted, i, k) ? sorted[i].position : kNone};
  }
};

struct IsPick {
  __device__ bool operator()(const Pick& pick) const { return pick.position != kNone; }
};

// Fills `contenders` with those of the directory's groups, in no order, and counts them.
void find_contenders(Gpu& gpu, const Job& job, Contender* contenders, uint32_t* count) {
  const DeviceGroups groups(gpu, job.groups);
  const DeviceGroups directory = job.all_groups ? groups : DeviceGroups(gpu, job.wanted);
  const DeviceColumn values = gpu.upload(job.scores.values);
  const auto scored = gpu.upload(job.scores.present.bits);
  const auto slots = gpu.allocate<uint64_t>(slots_for(job.directory().size()));
  with_keys(groups.keys.view(), [&]<class Keys>(const Keys& keys) {
    const FirstTable<Keys> table{Keys{directory.keys.view()}, slots};
    gpu.compute([&](cudaStream_t) {
      gpu.fill(slots.view(), 0);
      gpu.fill(std::span(count, 1), 0);
      gpu.launch(list_groups<Keys>, job.directory().size(), table, Presence{directory.present});
      gpu.launch(gather_contenders<Keys>, job.groups.size(), table, keys, Presence{groups.present},
                 Scores{values.view(), {scored}, job.scores.floating, job.scores.lowest_first},
                 contenders, count);
    });
  });
}

Buffer<Pick> pick(Gpu& gpu, const Job& job) {
  const auto contenders = gpu.allocate<Contender>(job.groups.size());
  const auto count = gpu.allocate<uint32_t>(1);
  find_contenders(gpu, job, contenders.data(), count.data());
  const uint32_t found = gpu.read(count.data());
  if (found == 0) return {};

  run_cub(gpu, [&](void* scratch, size_t& bytes, cudaStream_t stream) {
    return cub::DeviceMergeSort::SortKeys(scratch, bytes, contenders.data(), found, InResultOrder(),
                                          stream);
  });
  const auto picked = gpu.allocate<Pick>(found);
  const auto candidates = thrust::make_transform_iterator(thrust::counting_iterator<uint32_t>(0),
                                                          PickAt{contenders.data(), job.k});
  run_cub(gpu, [&](void* scratch, size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSelect::If(scratch, bytes, candidates, picked.data(), count.data(), found,
                                 IsPick(), stream);
  });
  Buffer<Pick> picks(gpu.context.memory, gpu.read(count.data()));
  gpu.download<Pick>(picked.data(), picks);
  return picks;
}

}  // namespace

void Job::run(Gpu& gpu, Sink& sink) const {
  if (k == 0 || groups.size() == 0 || directory().size() == 0) return;
  deliver(gpu.context, pick(gpu, *this), sink);
}

}  // namespace pgk::top_k
