#include "engine/daemon/shared_targets.h"

#include "engine/daemon/gpu_service.h"
#include "engine/daemon/supervisor_link.h"
#include "search/two_passes.h"

namespace pgk::engine {

SharedTargets::SharedTargets(std::shared_ptr<Account> account, const OpenSearch& open,
                             const search::Preparer& preparer, const Column& ids)
    : account_(std::move(account)),
      comparison_(account_->context.memory, open.comparison),
      ids_(account_->context, ids, ids.size(), std::identity()),
      most_pairs_(ids.size() == 0
                      ? SIZE_MAX
                      : kPacketValueBytes / ShortColumn::bytes_each(longest_value(ids), ids.width)),
      prepared_(account_->context, comparison_->measure(), comparison_->encoding, open.targets,
                open.expected_queries, preparer) {}

void SharedTargets::get_ready_for_all(size_t queries, GpuService* gpu) {
  Context& context = account_->context;
  search::keep_second_order(
      context, prepared_, queries,
      gpu != nullptr ? search::gpu_two_pass_pairs : search::cpu_two_pass_pairs);
  if (gpu != nullptr) {
    copy_to_gpu(*gpu);
    return;
  }
  prepared_.keep_for_cpu(context);
  if (prepared_.kept_second_order) prepared_.kept_second_order->keep_for_cpu(context);
}

size_t SharedTargets::copy_to_gpu(GpuService& service) {
  if constexpr (PGK_CUDA) {
    search::TiledTargets* const second = prepared_.kept_second_order.get();
    const size_t bytes = search::gpu_bytes_to_keep(prepared_) +
                         (second != nullptr ? search::gpu_bytes_to_keep(*second) : 0);
    if (service.memory.used() + bytes > resident_limit(service.memory)) return 0;
    std::optional<Budget::Lease> lease = service.memory.try_take({bytes, bytes});
    if (!lease) return 0;
    try {
      const GpuInUse in_use;
      gpu_ = service.borrow(account_->context, std::move(*lease));
      search::keep_on_gpu(*gpu_, prepared_);
      if (second != nullptr) search::keep_on_gpu(*gpu_, *second);
      return bytes;
    } catch (const GpuOutOfMemory&) {
      prepared_.kept_on_gpu.reset();
      gpu_.reset();
    }
  }
  return 0;
}

ShortColumn SharedTargets::ids_of(std::span<const search::Pair> pairs) const {
  const Column all = ids_.view();
  ShortColumn ids(all.width);
  if (all.size() == 0) return ids;
  for (const search::Pair& pair : pairs) ids.append(all, pair.target);
  return ids;
}

}  // namespace pgk::engine
