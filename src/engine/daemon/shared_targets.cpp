#include "engine/daemon/shared_targets.h"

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

ShortColumn SharedTargets::ids_of(std::span<const search::Pair> pairs) const {
  const Column all = ids_.view();
  ShortColumn ids(all.width);
  if (all.size() == 0) return ids;
  for (const search::Pair& pair : pairs) ids.append(all, pair.target);
  return ids;
}

}  // namespace pgk::engine
