// What a search is asked, and what it answers. Positions count from 0.
#pragma once

#include <limits>

#include "text/side.h"

namespace pgk::search {

// As k: every pair that reaches the cutoff.
constexpr uint32_t kEvery = UINT32_MAX;

struct Batch {
  Side queries;
  double cutoff = 0;
  uint32_t k = kEvery;
  bool first_found = false;  // with a k of 1: any pair that reaches the cutoff will do

  void serialize(auto&& visit) { visit(queries, cutoff, k, first_found); }
};

struct Pair {
  uint32_t query;
  uint32_t target;
  double score;
};

// Whether `a` ranks before `b` among one query's matches.
struct Better {
  PGK_HOST_DEVICE bool operator()(const Pair& a, const Pair& b) const {
    return a.score != b.score ? a.score > b.score : a.target < b.target;
  }
};

// Below every score and every cutoff: the pair was given up.
constexpr double kRejected = -std::numeric_limits<double>::infinity();
// Above them all: the cutoff of a query that needs no more pairs.
constexpr double kSatisfied = std::numeric_limits<double>::infinity();

// Fills the places in a query's heap that no pair has taken.
constexpr Pair kNoPair{kNone, kNone, kRejected};

}  // namespace pgk::search
