// What the engine keeps of one call's stored arrays. It does not change once it is shared.
#pragma once

#include "engine/daemon/shared_targets.h"

namespace pgk::engine {

// Holds the account of the call that made it.
class Resident {
 public:
  Resident(ResidentName name, std::shared_ptr<Account> account);
  virtual ~Resident() = default;

  size_t bytes() const { return account_->lease.bytes(); }
  size_t gpu_bytes() const { return gpu_bytes_; }

  const ResidentName name;
  // Nobody has tried to put it on the GPU, though it would be of use there.
  bool awaits_gpu = false;
  // What the call that made it was given.
  size_t preparing_bytes = 0;

 protected:
  const std::shared_ptr<Account> account_;
  size_t gpu_bytes_ = 0;
};

class ResidentGroups : public Resident {
 public:
  using Resident::Resident;

  std::optional<top_k::RankedGroups> ranked;
};

class ResidentTargets : public Resident, public SharedTargets {
 public:
  ResidentTargets(const KeepTargets& keep, const std::shared_ptr<Account>& account);

  // Does nothing if the GPU has no memory to spare.
  void settle_on_gpu(GpuService& service);

  const TargetsOutline& outline() const { return outline_; }

 private:
  TargetsOutline outline_;
};

}  // namespace pgk::engine
