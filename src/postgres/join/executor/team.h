// The processes of a parallel Fuzzy Join. README.md has the method.
#pragma once

#include "postgres/join/executor/inner_side.h"
#include "postgres/join/executor/searcher.h"
#include "postgres/join/executor/shared_memory.h"

namespace pgk::postgres::join {

class Team {
 public:
  Team(const JoinPlan& plan, Input& outer, Input& inner, InnerSide& parts, JoinMemory& memory,
       const RowOrder& order)
      : plan_(plan), outer_(outer), inner_(inner), parts_(parts), memory_(memory), order_(order) {}

  // As PostgreSQL sets up a parallel query, runs it again, and ends it.
  static size_t state_bytes(int workers);
  void found(void* state, const ParallelContext& context);
  void begin_again();
  void join(void* state);
  void disband();

  bool exists() const { return state_ != nullptr; }
  // A worker that cannot reach the shared memory leaves all rows to the others.
  bool sits_out() const { return sits_out_; }
  int size() const;

  // Every process that has outer rows calls this, and leave() in the end.
  void gather_inner();
  // Not empty if the inner rows are in memory, and so many that they are prepared only once.
  const char* token() const;
  // Whether this process is in time to exchange its first batch; and the first to be so.
  bool may_exchange() const;
  bool enrol();
  void exchange_outer();
  void await_targets(Searcher& searcher);
  void leave();
  void release() { shared_[kInner].unmap(); }

  void add_totals(const SearchTotals& own) const;
  const SearchTotals& totals_of_workers() const { return of_workers_; }

 private:
  struct Part;
  struct State;

  template <class Work>
  void in_phase(int phase, const Work& work);
  std::span<Part> parts() const;
  Part& own_part() const;
  Extent extent_before(SideIndex side, size_t member) const;
  Extent whole(SideIndex side) const { return extent_before(side, parts().size()); }
  HeldRows view_of(SideIndex side);
  void gather_in_memory();
  void gather_in_files();
  void take_own_share(const HeldRows& all);

  const JoinPlan& plan_;
  Input& outer_;
  Input& inner_;
  InnerSide& parts_;
  JoinMemory& memory_;
  const RowOrder& order_;

  State* state_ = nullptr;
  std::array<SharedMemory, 2> shared_;
  bool sits_out_ = false;
  bool is_elected_ = false;
  bool reads_inner_ = false;
  int place_ = 0;  // among those that exchange
  SearchTotals of_workers_;
};

}  // namespace pgk::postgres::join
