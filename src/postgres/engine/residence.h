// One call's use of the engine's residents.
//
// No step here is the only way to a result. One that returns false, because the engine has lost the
// resident, is short of memory or is not there, leaves the call to take back its rows and go on as
// if nothing were ever kept.
#pragma once

#include <optional>

#include "postgres/engine/call.h"
#include "postgres/values/stored_name.h"

namespace pgk::postgres {

// Whether to ask the engine about arrays that would take so many bytes to read.
bool is_worth_keeping(size_t unread_bytes);

class Residence {
 public:
  Residence(const char* function, const StoredName& name) : function_(function), name_(name) {}

  // Passes the top k of the groups to `take`, in parts, each with the cursor where it begins.
  // Without `wanted`, that is all groups.
  using TakeAnswer = Callback<const top_k::Answer&, top_k::Cursor>;
  bool look_up(SqlCall& call, const top_k::Groups* wanted, uint32_t k, TakeAnswer take);

  std::optional<engine::TargetsOutline> find_targets();
  // Passes pairs to `take` as SqlCall::run_search does, with their targets' ids if those were kept.
  using TakePairs = Callback<std::span<const search::Pair>, const Column&>;
  bool search(SqlCall& call, const measures::Comparison& comparison,
              const engine::TargetsOutline& outline, const search::Batch& batch, TakePairs take);

  // Whether the engine, having found no resident, would like to be sent the arrays.
  bool is_invited() const { return room_ > 0; }
  bool keep(const top_k::Table& table, bool fits_gpu);
  bool keep(const measures::Comparison& comparison, const Side& targets, const Column& ids,
            bool has_fields);

 private:
  engine::Find next_find();
  engine::ResidentName full_name() const;
  template <class Answer>
  std::optional<Answer> inquire(const engine::ToEngine& message);
  bool send_to_keep(const engine::ToEngine& message, const Estimate& estimate, bool fits_gpu);
  void record(SqlCall& call, engine::Usage usage) const;

  const char* function_;
  StoredName name_;
  bool has_asked_ = false;
  size_t room_ = 0;
  std::optional<double> seconds_keeping_;
  bool kept_on_gpu_ = false;
};

}  // namespace pgk::postgres
