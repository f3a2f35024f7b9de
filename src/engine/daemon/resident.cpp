#include "engine/daemon/resident.h"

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

void ResidentTargets::settle_on_gpu(GpuService& service) {
  awaits_gpu = false;
  gpu_bytes_ = copy_to_gpu(service);
  outline_.on_gpu = gpu_bytes_ > 0;
}

}  // namespace pgk::engine
