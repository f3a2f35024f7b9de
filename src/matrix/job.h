// The Jaro-Winkler score of every pair as a float, row by row. A NULL text has no row or column.
#pragma once

#include "matrix/grid.h"
#include "runtime/gpu.h"

namespace pgk::matrix {

struct Job {
  Column rows;
  Column columns;
  Encoding encoding;
  Formula formula;

  void serialize(auto&& visit) { visit(rows, columns, encoding, formula); }
  void validate() const;
  Estimate estimate() const;

  void run(auto& device, Sink& sink) const {
    write(
        context_of(device), [&](const Grid& grid) { return grid_scorer(device, grid); }, sink);
  }

  void write(Context& context,
             const std::function<std::unique_ptr<GridScorer>(const Grid&)>& make_scorer,
             Sink& sink) const;
};

}  // namespace pgk::matrix
