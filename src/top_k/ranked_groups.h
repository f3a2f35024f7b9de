// Every group's entries in their order of rank, so that the top k of any group is a look-up. Once
// made they never change, so any number of threads may look at once.
#pragma once

#include "runtime/column_copy.h"
#include "runtime/first_table.h"
#include "top_k/job.h"

namespace pgk::top_k {

// What there is to rank, and the values to give back for each entry.
struct Table {
  Scores scores;
  Groups groups;
  Column objects;
  Column other_scores;  // where `scores` has no values, since only the caller can order them

  void serialize(auto&& visit) { visit(scores, groups, objects, other_scores); }
  void validate() const;
  // Of running job(), and then making RankedGroups.
  Estimate estimate() const;

  // Its picks are all the entries that have a group.
  Job job() const { return {.scores = scores, .groups = groups, .k = kNone}; }
  const Column& given_scores() const {
    return scores.values.width > 0 ? scores.values : other_scores;
  }
};

// How far an answer has come.
struct Cursor {
  uint32_t group = 0;
  uint32_t rank = 0;  // that group's entries that have been given

  void serialize(auto&& visit) { visit(group, rank); }
};

struct Question {
  ShortColumn wanted;  // keys; NULL is no group's
  bool all_groups = true;
  uint32_t k = 0;
  Cursor from;

  void serialize(auto&& visit) { visit(wanted, all_groups, k, from); }
};

// The first entries of the groups from the question's cursor on, without those that have no score.
struct Answer {
  std::vector<uint32_t> counts;  // of each group
  ShortColumn keys;              // of each group, if all were asked for
  ShortColumn objects;
  ShortColumn scores;
  Cursor next;
  bool is_last = false;

  void serialize(auto&& visit) { visit(counts, keys, objects, scores, next, is_last); }
  size_t size_bytes() const {
    return std::span(counts).size_bytes() + keys.size_bytes() + objects.size_bytes() +
           scores.size_bytes();
  }
};

class RankedGroups {
 public:
  // `picks` are the result of table.job(), and are overwritten. It keeps neither, and stays counted
  // in the context's memory.
  RankedGroups(Context& context, const Table& table, std::span<Pick> picks);

  // It outgrows `bytes` by at most one key and one entry.
  Answer answer(const Question& question, size_t bytes) const;

 private:
  struct Outline;
  RankedGroups(Context& context, const Table& table, Outline outline);

  const Buffer<uint32_t> starts_;  // of each group's entries, and the end of the last
  const ColumnCopy keys_;
  const ColumnCopy objects_;
  const ColumnCopy scores_;
  const KeyIndex<ByteKeys> index_;
  const size_t entry_bytes_;  // the most that one takes in an answer
};

}  // namespace pgk::top_k
