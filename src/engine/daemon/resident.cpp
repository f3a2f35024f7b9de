#include "engine/daemon/resident.h"

#include "engine/daemon/gpu_service.h"
#include "engine/daemon/supervisor_link.h"

namespace pgk::engine {
namespace {

// Fewer are copied to the GPU in less time than a search there takes anyway.
constexpr size_t kLeastGpuTargets = 10'000;

double share_in_one_block(const DistinctTexts& targets) {
  const std::span<const DistinctText> texts = targets.texts;
  double total = 0;
  for (auto begin = texts.begin(), end = begin; begin != texts.end(); begin = end) {
    end = std::ranges::upper_bound(begin, texts.end(), begin->block, {}, &DistinctText::block);
    const double part = share(end - begin, texts.size());
    total += part * part;
  }
  return total;
}

size_t pairs_in_a_packet(const Column& ids) {
  if (ids.size() == 0) return SIZE_MAX;
  return kPacketValueBytes / ShortColumn::bytes_each(longest_value(ids), ids.width);
}

}  // namespace

Resident::Resident(ResidentName name, Context& lender, Budget::Lease lease)
    : name(std::move(name)), lease_(std::move(lease)), context_(lender) {
  context_.memory.admit(lease_.bytes(), [this](Need need) { return lease_.resize(need); });
  context_.memory.take(sizeof(ResidentTargets) + this->name.bytes.size());
}

void Resident::settle() {
  context_.lender = nullptr;
  lease_.resize({context_.memory.used(), context_.memory.used()});
}

ResidentTargets::ResidentTargets(const KeepTargets& keep, Context& lender, Budget::Lease lease)
    : Resident(keep.name, lender, std::move(lease)),
      comparison_(context_.memory, keep.comparison),
      targets_(context_, comparison_->measure(), comparison_->encoding, keep.targets, kMaxEntries),
      ids_(context_, keep.ids, keep.ids.size(), std::identity()),
      most_pairs_(pairs_in_a_packet(keep.ids)),
      outline_{.entries = static_cast<uint32_t>(keep.targets.size()),
               .field_count = keep.has_fields ? keep.targets.field_count : 0,
               .bytes = keep.targets.texts.bytes.size(),
               .share_in_one_block = share_in_one_block(targets_.texts())} {
  targets_.keep_for_cpu(context_);
  awaits_gpu = targets_.texts().size() >= kLeastGpuTargets;
}

void ResidentTargets::copy_to_gpu(GpuService& service) {
  awaits_gpu = false;
  if constexpr (PGK_CUDA) {
    const size_t bytes = search::gpu_bytes_to_keep(targets_);
    if (service.memory.used() + bytes > resident_limit(service.memory)) return;
    std::optional<Budget::Lease> lease = service.memory.try_take({bytes, bytes});
    if (!lease) return;
    try {
      const GpuInUse in_use;
      gpu_ = service.borrow(context_, std::move(*lease));
      search::keep_on_gpu(*gpu_, targets_);
      gpu_bytes_ = bytes;
      outline_.on_gpu = true;
    } catch (const GpuOutOfMemory&) {
      gpu_.reset();
    }
  }
}

ShortColumn ResidentTargets::ids_of(std::span<const search::Pair> pairs) const {
  const Column all = ids_.view();
  ShortColumn ids(all.width);
  if (all.size() == 0) return ids;
  for (const search::Pair& pair : pairs) ids.append(all, pair.target);
  return ids;
}

}  // namespace pgk::engine
