#include "engine/daemon/shared_targets.h"

namespace pgk::engine {
namespace {

size_t pairs_in_a_packet(const Column& ids) {
  if (ids.size() == 0) return SIZE_MAX;
  return kPacketValueBytes / ShortColumn::bytes_each(longest_value(ids), ids.width);
}

}  // namespace

SharedTargets::SharedTargets(std::shared_ptr<Account> account, const OpenSearch& open,
                             const search::Preparer& preparer, const Column& ids)
    : account_(std::move(account)),
      comparison_(account_->context.memory, open.comparison),
      ids_(account_->context, ids, ids.size(), std::identity()),
      most_pairs_(pairs_in_a_packet(ids)),
      prepared_(account_->context, comparison_->measure(), comparison_->encoding, open.targets,
                open.expected_queries, preparer) {}

ShortColumn SharedTargets::ids_of(std::span<const search::Pair> pairs) const {
  const Column all = ids_.view();
  ShortColumn ids(all.width);
  if (all.size() == 0) return ids;
  for (const search::Pair& pair : pairs) ids.append(all, pair.target);
  return ids;
}

void Tokens::publish(const std::string& token,
                     const std::shared_ptr<const SharedTargets>& targets) {
  const std::lock_guard lock(mutex_);
  erase_if(targets_, [](const auto& known) { return known.second.expired(); });
  targets_[token] = targets;
}

std::shared_ptr<const SharedTargets> Tokens::find(const std::string& token) const {
  const std::lock_guard lock(mutex_);
  const auto found = targets_.find(token);
  return found == targets_.end() ? nullptr : found->second.lock();
}

}  // namespace pgk::engine
