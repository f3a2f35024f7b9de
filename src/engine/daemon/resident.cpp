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

}  // namespace

Resident::Resident(ResidentName name, std::shared_ptr<Account> account)
    : name(std::move(name)), account_(std::move(account)) {
  // The name is also a token.
  account_->context.memory.take(sizeof(ResidentTargets) + 2 * this->name.bytes.size());
}

ResidentTargets::ResidentTargets(const KeepTargets& keep, const std::shared_ptr<Account>& account)
    : Resident(keep.name, account),
      SharedTargets(account, {keep.comparison, keep.targets, kMaxEntries}, {}, keep.ids),
      outline_{.entries = static_cast<uint32_t>(keep.targets.size()),
               .field_count = keep.has_fields ? keep.targets.field_count : 0,
               .bytes = keep.targets.texts.bytes.size(),
               .share_in_one_block = share_in_one_block(prepared_.texts())} {
  prepared_.keep_for_cpu(account->context);
  awaits_gpu = prepared_.texts().size() >= kLeastGpuTargets;
}

void ResidentTargets::copy_to_gpu(GpuService& service) {
  awaits_gpu = false;
  if constexpr (PGK_CUDA) {
    const size_t bytes = search::gpu_bytes_to_keep(prepared_);
    if (service.memory.used() + bytes > resident_limit(service.memory)) return;
    std::optional<Budget::Lease> lease = service.memory.try_take({bytes, bytes});
    if (!lease) return;
    try {
      const GpuInUse in_use;
      gpu_ = service.borrow(Resident::account_->context, std::move(*lease));
      search::keep_on_gpu(*gpu_, prepared_);
      gpu_bytes_ = bytes;
      outline_.on_gpu = true;
    } catch (const GpuOutOfMemory&) {
      gpu_.reset();
    }
  }
}

}  // namespace pgk::engine
