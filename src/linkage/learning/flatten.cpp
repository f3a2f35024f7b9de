#include "linkage/learning/flatten.h"

#include "linkage/constants.h"
#include "linkage/weights.h"

namespace pgk::linkage {
namespace {

using Vector = std::vector<double>;

// Fixed, since it decides the order of sums.
constexpr size_t kTaskPairs = 8192;

// A pair that bends the loss less changes no step.
constexpr double kLeastBend = 1e-4;

// Of the loss, at one point.
struct Slope {
  explicit Slope(size_t size) : gradient(size), curvature(size * size) {}

  double loss = 0;
  Vector gradient;
  Vector curvature;  // above the diagonal
};

// By Gaussian elimination. The matrix is positive definite, so it needs no pivots.
Vector newton_step(Slope slope, const std::vector<bool>& is_fixed) {
  const size_t size = slope.gradient.size();
  const auto at = [&](size_t i, size_t j) -> double& { return slope.curvature[i * size + j]; };
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = i + 1; j < size && !is_fixed[i]; ++j) {
      const double factor = at(i, j) / at(i, i);
      for (size_t k = j; k < size; ++k) at(j, k) -= factor * at(i, k);
      slope.gradient[j] -= factor * slope.gradient[i];
    }
  }
  Vector step(size);
  for (size_t i = size; i-- > 0;) {
    if (is_fixed[i]) continue;
    double rest = -slope.gradient[i];
    for (size_t j = i + 1; j < size; ++j) rest -= at(i, j) * step[j];
    step[i] = rest / at(i, i);
  }
  return step;
}

// Its unknowns are the scales, the prior, and a shift for each level of each field.
class Regression {
 public:
  Regression(Context& context, const Evidence& evidence, const Fit& fit)
      : context_(context),
        evidence_(evidence),
        fit_(fit),
        width_(evidence.width()),
        start_(width_, 1),
        stiffness_(width_, kStiffnessOfAScale) {
    start_.push_back(fit.prior);
    stiffness_.push_back(1e-3);
    for (const FieldFit& field : fit.fields) {
      first_shifts_.push_back(start_.size());
      start_.resize(start_.size() + field.top + 1);
    }
    stiffness_.resize(start_.size(), kStiffnessOfAShift);
    pairs_ = parallel_select(
        context, evidence.pairs.size(), kGrain, [&](size_t pair) { return is_in_doubt(pair); },
        [](uint32_t pair) { return pair; });
  }

  PlainSum solve() const {
    constexpr int kMostSteps = 40;
    constexpr int kMostShortenings = 7;
    constexpr double kSmallestGain = 1e-4;
    Vector point = start_;
    Slope slope = slope_at(point);
    for (int steps = 0; steps < kMostSteps; ++steps) {
      std::vector<bool> is_fixed(point.size());
      for (size_t i = 0; i < width_; ++i) is_fixed[i] = point[i] == 0 && slope.gradient[i] > 0;
      const Vector step = newton_step(slope, is_fixed);
      const double before = slope.loss;
      for (int shortenings = 0; shortenings < kMostShortenings && slope.loss == before;
           ++shortenings) {
        const double size = std::ldexp(1.0, -2 * shortenings);
        Vector next = point;
        for (size_t i = 0; i < next.size(); ++i) next[i] += size * step[i];
        for (size_t i = 0; i < width_; ++i) next[i] = std::max(next[i], 0.0);
        if (Slope there = slope_at(next); there.loss < before) {
          point = next;
          slope = std::move(there);
        }
      }
      if (before - slope.loss <= kSmallestGain * before) break;
    }
    return sum_at(point, slope);
  }

 private:
  // Levels that come out in the wrong order are pooled, by how much each matters.
  PlainSum sum_at(const Vector& point, const Slope& slope) const {
    PlainSum sum{{}, point[width_]};
    for (size_t field = 0; field < width_; ++field) {
      const FieldFit& fit = fit_.fields[field];
      ByLevel sums{};
      ByLevel masses{};
      for (size_t level = 0, i = first_shifts_[field]; level <= fit.top; ++level, ++i) {
        masses[level] = slope.curvature[i * point.size() + i];
        sums[level] = masses[level] * (point[field] * fit.weights[level] + point[i]);
      }
      // An equal value's weight also depends on its rarity.
      PlainSum::Term& term =
          sum.terms.emplace_back(rising_ratios(sums, masses, fit.top), point[field]);
      term.weights[fit.top] = sums[fit.top] / masses[fit.top];
    }
    return sum;
  }

  double weight_of_field(size_t pair, size_t field) const {
    return fit_.fields[field].weight_at(evidence_.levels(pair)[field],
                                        evidence_.rarities(pair)[field]);
  }

  // The others are far from a match, with their dependences or without.
  bool is_in_doubt(size_t pair) const {
    double plain = fit_.prior;
    for (size_t field = 0; field < width_; ++field) plain += weight_of_field(pair, field);
    return fit_.weights[pair] != search::kRejected &&
           (fit_.weights[pair] > kLeastWeightToImitate || plain > kLeastWeightToImitate / 2);
  }

  void add_pair(size_t pair, const Vector& point, Slope& slope) const {
    struct Feature {
      size_t unknown;
      double value;
    };
    std::array<Feature, 2 * kMostFields + 1> room;
    size_t count = 0;
    for (size_t field = 0; field < width_; ++field) {
      if (evidence_.has(pair, field)) room[count++] = {field, weight_of_field(pair, field)};
    }
    const size_t present = count;
    room[count++] = {width_, 1};
    for (const auto [field, weight] : std::span(room).first(present)) {
      const FieldFit& fit = fit_.fields[field];
      const uint8_t level = evidence_.levels(pair)[field];
      const bool is_at_its_ceiling = weight < fit.weights[level];
      room[count++] = {first_shifts_[field] + (is_at_its_ceiling ? fit.top : level), 1};
    }
    const std::span features = std::span(room).first(count);
    double weight = 0;
    for (const Feature& feature : features) weight += point[feature.unknown] * feature.value;
    const double against = power_of_two(-std::abs(weight));
    const double probability = (weight > 0 ? 1 : against) / (1 + against);
    const double wanted = probability_of(fit_.weights[pair]);
    const double mass = evidence_.pairs[pair].mass;
    const double bend = mass * probability * (1 - probability) * std::numbers::ln2;
    slope.loss += mass * (std::max(weight, 0.0) + weight_of(1 + against) - wanted * weight);
    for (const Feature& feature : features)
      slope.gradient[feature.unknown] += mass * (probability - wanted) * feature.value;
    for (size_t i = 0; i < count && bend > kLeastBend; ++i) {
      double* const row = &slope.curvature[features[i].unknown * point.size()];
      for (const Feature& other : features.subspan(i))
        row[other.unknown] += bend * features[i].value * other.value;
    }
  }

  Slope slope_at(const Vector& point) const {
    const size_t size = point.size();
    std::vector<Slope> parts(ceil_div(pairs_.size(), kTaskPairs), Slope(size));
    context_.for_ranges(pairs_.size(), kTaskPairs, [&](size_t begin, size_t end) {
      for (const uint32_t pair : pairs_.subspan(begin, end - begin))
        add_pair(pair, point, parts[begin / kTaskPairs]);
    });
    Slope sum(size);
    for (size_t i = 0; i < size; ++i) {
      sum.gradient[i] = stiffness_[i] * (point[i] - start_[i]);
      sum.loss += sum.gradient[i] * (point[i] - start_[i]) / 2;
      sum.curvature[i * size + i] = stiffness_[i];
    }
    for (const Slope& part : parts) {
      sum.loss += part.loss;
      std::ranges::transform(sum.gradient, part.gradient, sum.gradient.begin(), std::plus());
      std::ranges::transform(sum.curvature, part.curvature, sum.curvature.begin(), std::plus());
    }
    return sum;
  }

  Context& context_;
  const Evidence& evidence_;
  const Fit& fit_;
  const size_t width_;
  Vector start_;
  Vector stiffness_;  // with which each is held to its start
  std::vector<size_t> first_shifts_;
  Buffer<uint32_t> pairs_;
};

}  // namespace

PlainSum flatten(Context& context, const Evidence& evidence, const Fit& fit) {
  return Regression(context, evidence, fit).solve();
}

}  // namespace pgk::linkage
