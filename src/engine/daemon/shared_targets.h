// Prepared targets, which any number of sessions may hold.
#pragma once

#include "engine/daemon/account.h"
#include "engine/protocol/protocol.h"
#include "search/targets.h"

namespace pgk::engine {

class GpuService;

// They stay counted, in the account of the call that made them, until their last holder is done.
class SharedTargets {
 public:
  // `ids` has none, or one for each target.
  SharedTargets(std::shared_ptr<Account> account, const OpenSearch& open,
                const search::Preparer& preparer, const Column& ids = {});

  const measures::Comparison& comparison() const { return *comparison_; }
  const search::PreparedTargets& prepared() const { return prepared_; }

  // These are for before they are shared. The first does once what each of several sessions would,
  // which have so many queries in all. The second returns the bytes that it has taken, and does
  // nothing if the GPU has none to spare.
  void get_ready_for_all(size_t queries, GpuService* gpu);
  size_t copy_to_gpu(GpuService& service);

  // The ids of at most so many pairs fit in a packet.
  size_t most_pairs() const { return most_pairs_; }
  ShortColumn ids_of(std::span<const search::Pair> pairs) const;

 private:
  const std::shared_ptr<Account> account_;
  const Kept<measures::Comparison> comparison_;
  const ColumnCopy ids_;
  const size_t most_pairs_;
  std::shared_ptr<Gpu> gpu_;  // before the arrays that are on it

 protected:
  search::PreparedTargets prepared_;
};

}  // namespace pgk::engine
