// From rows to entities: their matches become links between nodes, and those are clustered.
#pragma once

#include "linkage/matches.h"

namespace pgk::linkage {

struct Question {
  Table rows;
  std::span<const uint32_t> order;  // of the rows by their ids, which breaks all ties
  std::span<const uint32_t> known;  // none; or for each row a number below their count, or kNone
  double least_probability = 0.5;

  void serialize(auto&& visit) { visit(rows, order, known, least_probability); }
  void validate() const;

  bool is_known(size_t row) const { return !known.empty() && known[row] != kNone; }
};

// For each row, the one that names its entity: a known one if it has any, or else the first in
// order.
Buffer<uint32_t> find_entities(Context& context, const Question& question, const Rubric& rubric,
                               OwnedColumn records, const search::MakeScanner& make_scanner,
                               const Advance& advance);

}  // namespace pgk::linkage
