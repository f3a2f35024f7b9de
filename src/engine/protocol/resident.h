// The messages about residents: stored arrays that the engine keeps prepared between calls.
//
//   backend                               engine
//   LookUp                            ->
//                                     <-  top_k::Answer, or Missing
//   FindTargets                       ->
//                                     <-  TargetsOutline, or Missing
//
// Neither needs a Request, and nothing is held after the answer. After a Request and its Grant:
//
//   fills the buffer; KeepGroups      ->
//   or KeepTargets                    ->
//                                     <-  Done
//
// The name of resident targets is their token, for SearchShared.
#pragma once

#include <string>

#include "measures/comparison.h"
#include "top_k/ranked_groups.h"

namespace pgk::engine {

// Values travel in packets, so arrays that have a longer one are not kept.
constexpr size_t kLongestResidentValue = 4 * kKiB;
// What a packet holds of values, or of keys that are asked for. A name takes no more than the rest.
constexpr size_t kPacketValueBytes = 48 * kKiB;
constexpr size_t kLongestResidentName = 8 * kKiB;

// Calls have equal names only if their residents would be equal.
struct ResidentName {
  std::string bytes;
  // For the view.
  uint32_t database = 0;
  std::vector<uint32_t> toast_relations;

  void serialize(auto&& visit) { visit(bytes, database, toast_relations); }
  void validate() const {
    constexpr size_t kMostArrays = 8;
    require(bytes.size() <= kLongestResidentName && toast_relations.size() <= kMostArrays,
            "impossible name");
  }
};

struct Find {
  std::string name;
  bool is_new_use = true;  // and not a further message of one call
  bool may_use_cpu = true;
  bool may_use_gpu = true;

  void serialize(auto&& visit) { visit(name, is_new_use, may_use_cpu, may_use_gpu); }
};

struct LookUp {
  Find find;
  top_k::Question question;

  void serialize(auto&& visit) { visit(find, question); }
};

struct FindTargets : Find {};

// If keeping the arrays would take no more than `room`, the backend is to send them.
struct Missing {
  size_t room = 0;

  void serialize(auto&& visit) { visit(room); }
};

// What a backend must know of targets that it has not read.
struct TargetsOutline {
  uint32_t entries = 0;
  uint32_t field_count = 0;  // 0 for single texts
  size_t bytes = 0;
  double share_in_one_block = 1;  // of the pairs of two targets
  bool on_gpu = false;

  void serialize(auto&& visit) { visit(entries, field_count, bytes, share_in_one_block, on_gpu); }
};

struct KeepGroups {
  ResidentName name;
  top_k::Table table;

  void serialize(auto&& visit) { visit(name, table); }
  bool fits_packets() const {
    return std::max({longest_value(table.groups.keys), longest_value(table.objects),
                     longest_value(table.given_scores())}) <= kLongestResidentValue;
  }
  void validate() const {
    name.validate();
    table.validate();
    require(fits_packets(), "value too long to keep");
  }
};

struct KeepTargets {
  ResidentName name;
  measures::Comparison comparison;
  Side targets;
  Column ids;  // none, or one for each target
  bool has_fields = false;

  void serialize(auto&& visit) { visit(name, comparison, targets, ids, has_fields); }
  bool fits_packets() const { return longest_value(ids) <= kLongestResidentValue; }
  void validate() const {
    name.validate();
    comparison.validate(targets);
    ids.validate();
    require(ids.size() == 0 || ids.size() == targets.size(), "ids and texts differ in length");
    require(fits_packets(), "value too long to keep");
  }
};

struct ResidentRow {
  uint32_t database = 0;
  std::vector<uint32_t> toast_relations;
  bool on_gpu = false;
  size_t bytes = 0;
  uint64_t hits = 0;
  int64_t last_used = 0;  // microseconds since 1970

  void serialize(auto&& visit) { visit(database, toast_relations, on_gpu, bytes, hits, last_used); }
};

}  // namespace pgk::engine
