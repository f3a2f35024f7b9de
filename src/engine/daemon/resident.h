// What the engine keeps of one call's stored arrays. It does not change once it is shared.
#pragma once

#include "engine/daemon/budget.h"
#include "engine/protocol/protocol.h"
#include "search/targets.h"

namespace pgk::engine {

// Residents leave the rest to calls, most of which are faster with more than the least they need.
inline size_t resident_limit(const Budget& budget) { return budget.limit() / 4 * 3; }

// Has its own memory, which outlasts the call whose cores it borrows while it is being prepared.
class Resident {
 public:
  Resident(ResidentName name, Context& lender, Budget::Lease lease);
  virtual ~Resident() = default;

  Context& context() { return context_; }
  // Ends the preparing, and gives back the memory that only it needed.
  void settle();

  size_t bytes() const { return lease_.bytes(); }
  size_t gpu_bytes() const { return gpu_bytes_; }

  const ResidentName name;
  // Nobody has tried to put it on the GPU, though it would be of use there.
  bool awaits_gpu = false;
  // What the call that made it was given.
  size_t preparing_bytes = 0;

 protected:
  class BorrowedContext : public Context {
   public:
    explicit BorrowedContext(Context& lender) : lender(&lender) {}

    void check() override { lender->check(); }
    void for_each(size_t count, const std::function<void(size_t)>& task) override {
      lender->for_each(count, task);
    }
    size_t threads() const override { return lender->threads(); }

    Context* lender;
  };

  Budget::Lease lease_;
  BorrowedContext context_;
  size_t gpu_bytes_ = 0;
};

class ResidentGroups : public Resident {
 public:
  using Resident::Resident;

  std::optional<top_k::RankedGroups> ranked;
};

class GpuService;

class ResidentTargets : public Resident {
 public:
  ResidentTargets(const KeepTargets& keep, Context& lender, Budget::Lease lease);

  // Does nothing if the GPU has no memory to spare.
  void copy_to_gpu(GpuService& service);

  const measures::Comparison& comparison() const { return *comparison_; }
  const search::PreparedTargets& targets() const { return targets_; }
  const TargetsOutline& outline() const { return outline_; }

  // The ids of at most so many pairs fit in a packet.
  size_t most_pairs() const { return most_pairs_; }
  ShortColumn ids_of(std::span<const search::Pair> pairs) const;

 private:
  std::shared_ptr<Gpu> gpu_;  // before the targets, whose copy it must outlive
  const Kept<measures::Comparison> comparison_;
  search::PreparedTargets targets_;
  const ColumnCopy ids_;
  const size_t most_pairs_;
  TargetsOutline outline_;
};

}  // namespace pgk::engine
