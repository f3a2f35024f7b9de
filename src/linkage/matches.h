// Finds every pair of records that reaches a weight.
#pragma once

#include "linkage/rubric.h"
#include "search/clusters.h"

namespace pgk::linkage {

struct MatchSearch {
  const Rubric& rubric;
  Side records;                     // one for each row
  std::span<const uint32_t> order;  // of the rows
  std::span<const uint32_t>
      groups;  // for each row, if any. Two of one group are no pair; kNone is none.
  double least_weight;
  search::MakeScanner make_scanner;
  Advance advance;
};

struct Matches {
  // For each row, the one that stands for it: it has an equal record, or is the hub of its crowd.
  // kNone if the row cannot match even its equal.
  Buffer<uint32_t> stand_ins;
  // Of those that stand in, each pair once.
  Buffer<search::Pair> pairs;
};

Matches find_matches(Context& context, const MatchSearch& search);

}  // namespace pgk::linkage
