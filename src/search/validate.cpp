// What the jobs accept.
#include <cmath>
#include <numeric>

#include "search/jobs.h"

namespace pgk::jaro_winkler {
namespace {

void validate_cutoff(double cutoff) { require(cutoff >= 0 && cutoff <= 1, "bad cutoff"); }

}  // namespace

void Comparison::validate() const {
  encoding.validate();
  require(scoring.prefix_weight >= 0 && scoring.prefix_weight <= kMaxPrefixWeight,
          "bad prefix weight");
  require(std::ranges::all_of(weights, [](double weight) { return weight > 0; }) &&
              std::isfinite(std::accumulate(weights.begin(), weights.end(), 0.0)),
          "bad weights");
  for (const Side* side : {&left, &right}) {
    side->texts.validate();
    side->blocks.validate();
    require(side->texts.width == 0 && side->texts.size() % field_count() == 0, "ragged records");
    require(side->blocks.size() == (blocked ? size(*side) : 0),
            "texts and blocks differ in length");
  }
}

void MatrixJob::validate() const {
  comparison.validate();
  require(comparison.weights.empty() && !comparison.blocked, "a matrix takes plain texts");
  require(comparison.left.texts.size() * comparison.right.texts.size() <= kMaxEntries,
          "matrix too large");
}

void JoinJob::validate() const {
  comparison.validate();
  validate_cutoff(cutoff);
}

void BestJob::validate() const {
  comparison.validate();
  validate_cutoff(cutoff);
  require(k >= 1, "k is 0");
}

void ClustersJob::validate() const {
  comparison.validate();
  validate_cutoff(cutoff);
  require(comparison.left.texts.size() == 0, "clusters have one side");
}

}  // namespace pgk::jaro_winkler
