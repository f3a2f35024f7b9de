// The Jaro-Winkler jobs. Positions count from 0.
#pragma once

#include "jaro_winkler/encoding.h"
#include "jaro_winkler/score.h"
#include "runtime/job.h"

namespace pgk::jaro_winkler {

struct Side {
  Column texts;   // sliced; entry by entry, field by field
  Column blocks;  // sliced; one key an entry, if the comparison is blocked

  void fields(auto&& visit) { visit(texts, blocks); }
};

// What is compared, and how.
struct Comparison {
  Side left;
  Side right;
  Encoding encoding;
  Scoring scoring;
  // One a field if entries are records, whose NULL fields score 0. Without weights entries are
  // plain texts, and NULL ones match nothing.
  std::span<const double> weights;
  bool blocked = false;  // only entries with equal keys that are not NULL are compared

  void fields(auto&& visit) { visit(left, right, encoding, scoring, weights, blocked); }
  void validate() const;

  size_t field_count() const { return std::max<size_t>(weights.size(), 1); }
  size_t size(const Side& side) const { return side.texts.size() / field_count(); }
};

struct Pair {
  uint32_t left;
  uint32_t right;
  double score;
};

// The part of the work that differs between the cores and the GPU.
class Device;

// Every score as a float, row by row. Takes plain texts, and no NULLs.
struct MatrixJob {
  Comparison comparison;

  void fields(auto&& visit) { visit(comparison); }
  void validate() const;
  Estimate estimate() const;
  void run(Context& context, Sink& sink) const;
  void run(Gpu& gpu, Sink& sink) const;
  void run(Device& device, Sink& sink) const;
};

// The Pairs that score min_score or more, in no order.
struct JoinJob {
  Comparison comparison;
  double min_score = 0;

  void fields(auto&& visit) { visit(comparison, min_score); }
  void validate() const;
  Estimate estimate() const;
  void run(Context& context, Sink& sink) const;
  void run(Gpu& gpu, Sink& sink) const;
  void run(Device& device, Sink& sink) const;
};

// Each left entry's first k of those Pairs, together: by score descending, then by right position.
struct BestJob {
  Comparison comparison;
  double min_score = 0;
  uint32_t k = 1;

  void fields(auto&& visit) { visit(comparison, min_score, k); }
  void validate() const;
  Estimate estimate() const;
  void run(Context& context, Sink& sink) const;
  void run(Gpu& gpu, Sink& sink) const;
  void run(Device& device, Sink& sink) const;
};

struct Membership {
  uint32_t first;  // the cluster's first position
  uint32_t size;
};

// A Membership for each right entry, in the components of the right side's join with itself.
// The left side is empty.
struct ClustersJob {
  Comparison comparison;
  double min_score = 0;

  void fields(auto&& visit) { visit(comparison, min_score); }
  void validate() const;
  Estimate estimate() const;
  void run(Context& context, Sink& sink) const;
  void run(Gpu& gpu, Sink& sink) const;
  void run(Device& device, Sink& sink) const;
};

}  // namespace pgk::jaro_winkler
