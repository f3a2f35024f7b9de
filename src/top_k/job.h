// The k highest or lowest scores of each group, as Picks: group by group, best first, ties by
// position.
#pragma once

#include "runtime/buffer.h"
#include "runtime/column.h"
#include "runtime/job.h"

namespace pgk::top_k {

// Marks a position whose score is NULL. Such entries rank last, and are picked only so that
// the caller learns of groups that have nothing else.
constexpr uint32_t kUnscored = 1U << 31;

struct Pick {
  uint32_t group;  // an index into `wanted`; for all groups, the group's first position
  uint32_t position;
};

struct Scores {
  Column values;  // signed integers or floats; with no values, all scores are equal
  Presence present;
  bool floating = false;
  bool lowest_first = false;

  void serialize(auto&& visit) { visit(values, present, floating, lowest_first); }
};

struct Groups {
  Column keys;
  Presence present;  // an entry with no group is skipped

  void serialize(auto&& visit) { visit(keys, present); }
  size_t size() const { return keys.size(); }
};

struct Job {
  Scores scores;
  Groups groups;
  Groups wanted;
  bool all_groups = true;  // in order of first appearance, and not those of `wanted`
  uint32_t k = 0;

  void serialize(auto&& visit) { visit(scores, groups, wanted, all_groups, k); }
  void validate() const;
  Estimate estimate() const;
  void run(Context& context, Sink& sink) const;
  void run(Gpu& gpu, Sink& sink) const;

  // The groups that the result's are numbered by.
  const Groups& directory() const { return all_groups ? groups : wanted; }
  // Hands on picks that name each group by its first place in the directory.
  void deliver(Context& context, std::span<const Pick> picks, Sink& sink) const;
};

}  // namespace pgk::top_k
