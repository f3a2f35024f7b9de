#include "postgres/join/executor/row_cutoffs.h"

#include "runtime/keys.h"

namespace pgk::postgres::join {
namespace {

// Each sends the rows to the search again.
constexpr size_t kMostLevels = 12;

// Inputs such as lengths have few values, whose cutoffs need be found only once.
class Memo {
 public:
  Memo(BoundReader& bound, size_t rows)
      : bound_(bound),
        width_(bound.count(Step::kOuter)),
        cutoffs_(allocate<double>(std::min(rows, kMostPlaces) + 1)),
        inputs_(allocate<Possible>((cutoffs_.size() + 1) * width_)) {
    std::ranges::fill(cutoffs_, NAN);
  }

  // Of the inputs that were last read. NaN if it is yet to be set.
  double& cutoff() {
    const std::span<Possible> current = inputs_.last(width_);
    bound_.copy_values(Step::kOuter, current.data());
    uint64_t hash = 0;
    for (const Possible& input : current)
      hash = scramble(hash + std::bit_cast<uint64_t>(input.low));
    const size_t place = hash % cutoffs_.size();
    const std::span<Possible> known = inputs_.subspan(place * width_, width_);
    if (std::isnan(cutoffs_[place]) || !std::ranges::equal(known, current)) {
      std::ranges::copy(current, known.begin());
      cutoffs_[place] = NAN;
    }
    return cutoffs_[place];
  }

  void release() const {
    pfree(cutoffs_.data());
    pfree(inputs_.data());
  }

 private:
  static constexpr size_t kMostPlaces = 4096;

  BoundReader& bound_;
  const size_t width_;
  const std::span<double> cutoffs_;
  const std::span<Possible> inputs_;  // of each place, and then the current ones
};

}  // namespace

void RowCutoffs::set(std::optional<double> cutoff) {
  each_.clear();
  levels_.clear();
  if (cutoff) levels_.push_back(*cutoff);
}

void RowCutoffs::add_level(double cutoff) {
  const size_t place = std::ranges::lower_bound(levels_.items(), cutoff) - levels_.items().begin();
  if (cutoff == search::kSatisfied || (place < levels_.size() && levels_[place] == cutoff)) return;
  levels_.push_back(cutoff);
  std::ranges::rotate(levels_.items().subspan(place), levels_.items().end() - 1);
}

void RowCutoffs::thin_out_levels() {
  const size_t count = levels_.size();
  if (count <= kMostLevels) return;
  for (size_t i = 0; i < kMostLevels; ++i) levels_[i] = levels_[i * count / kMostLevels];
  levels_.shorten(kMostLevels);
}

void RowCutoffs::find(BoundReader& bound, const search::Traits& traits, double least,
                      const Entries& outer, Range rows, const ScanTuple& tuple) {
  const auto cutoff_by = [&](Bound::Precision precision) {
    return std::max(bound.bound().least_score(traits, precision).value_or(search::kSatisfied),
                    least);
  };
  set(std::nullopt);
  if (!bound.has(Step::kOuter)) return add_level(cutoff_by(Bound::kExact));
  each_.assign(rows.end, search::kSatisfied);
  Memo memo(bound, rows.size());
  for (uint32_t row = rows.begin; row < rows.end; ++row) {
    if (outer.keys.kind(row) != RowKind::kSearchable) continue;
    tuple.next_row();
    outer.show(row);
    bound.read(Step::kOuter);
    double& cutoff = memo.cutoff();
    if (std::isnan(cutoff)) add_level(cutoff = cutoff_by(Bound::kRough));
    each_[row] = cutoff;
  }
  memo.release();
  thin_out_levels();
}

}  // namespace pgk::postgres::join
