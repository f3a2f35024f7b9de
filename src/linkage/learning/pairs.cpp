#include "linkage/learning/pairs.h"

#include "linkage/constants.h"
#include "linkage/learning/neighbours.h"
#include "runtime/keys.h"

namespace pgk::linkage {
namespace {

size_t neighbours_for(size_t rows) {
  return std::clamp(kNearPairs / std::max<size_t>(rows, 1), kFewestNeighbours, kMostNeighbours);
}

RowPair pair_of(uint32_t a, uint32_t b) { return {std::min(a, b), std::max(a, b)}; }

struct Nearest {
  uint32_t row = kNone;
  float runner_up = 0;
};

// Of the sampled rows, and of those that are nearest to one.
Buffer<Nearest> find_nearest(Context& context, const Population& population,
                             const NeighbourIndex& index, std::span<const Neighbour> of_sample,
                             size_t count) {
  Buffer<Nearest> nearest =
      parallel_map(context, population.size(), [](size_t /*row*/) { return Nearest(); });
  const auto note = [&](std::span<const uint32_t> rows, std::span<const Neighbour> found,
                        size_t each) {
    for (size_t i = 0; i < rows.size(); ++i)
      nearest[rows[i]] = {found[i * each].row, found[i * each + 1].cosine};
  };
  note(population.sample(), of_sample, count);
  std::vector<uint32_t> others;
  for (const uint32_t row : population.sample()) {
    const uint32_t other = nearest[row].row;
    if (other != kNone && !population.is_sampled(other)) others.push_back(other);
  }
  std::ranges::sort(others);
  others.erase(std::ranges::unique(others).begin(), others.end());
  note(others, index.find(others, kNeighboursForTheNearest), kNeighboursForTheNearest);
  return nearest;
}

Buffer<TrainingPair> find_near(Context& context, const Population& population,
                               std::span<const Profile> profiles) {
  const NeighbourIndex index(context, population, profiles);
  const size_t count = neighbours_for(population.size());
  const Buffer<Neighbour> found = index.find(population.sample(), count);
  const Buffer<Nearest> nearest = find_nearest(context, population, index, found, count);
  Buffer<TrainingPair> twice = parallel_select(
      context, found.size(), kGrain, [&](size_t i) { return found[i].row != kNone; },
      [&](size_t i) {
        const auto [a, b] = pair_of(population.sample()[i / count], found[i].row);
        const float cosine = found[i].cosine;
        const bool is_mutual = nearest[a].row == b && nearest[b].row == a;
        const float rival = std::max(nearest[a].runner_up, nearest[b].runner_up);
        return TrainingPair{
            {a, b}, 1, cosine, is_mutual, is_mutual && 1 - cosine < kUnrivalledBelow * (1 - rival)};
      });
  // The two ways to a pair may round its cosine differently.
  parallel_sort(context, twice, [](const TrainingPair& x, const TrainingPair& y) {
    return x.rows != y.rows ? x.rows < y.rows : x.cosine > y.cosine;
  });
  return parallel_select(
      context, twice.size(), kGrain,
      [&](size_t i) { return i == 0 || twice[i].rows != twice[i - 1].rows; },
      [&](size_t i) { return twice[i]; });
}

// The rows are in no order that means anything, so even steps through them are a fair draw.
Buffer<TrainingPair> draw_far(Context& context, const Population& population,
                              std::span<const TrainingPair> near) {
  const std::span<const uint32_t> sample = population.sample();
  const size_t draws =
      std::min(ceil_div(kFarPairs, std::max<size_t>(sample.size(), 1)), population.size());
  const Buffer<TrainingPair> drawn = parallel_map(context, sample.size() * draws, [&](size_t i) {
    const uint32_t row = sample[i / draws];
    const Range kin = population.kin_of(row);
    const size_t others = population.size() - kin.size();
    const size_t own_draws = std::min(draws, others);
    if (i % draws >= own_draws) return TrainingPair{{}, 0};
    size_t other = ((scramble(row + 1) >> 32) + i % draws * others / own_draws) % others;
    other += other >= kin.begin ? kin.size() : 0;
    const RowPair rows = pair_of(row, other);
    if (std::ranges::binary_search(near, rows, {}, &TrainingPair::rows)) return TrainingPair{{}, 0};
    return TrainingPair{rows, static_cast<float>(share(others, own_draws) /
                                                 (population.is_sampled(other) ? 2 : 1))};
  });
  return parallel_select(
      context, drawn.size(), kGrain, [&](size_t i) { return drawn[i].mass > 0; },
      [&](size_t i) { return drawn[i]; });
}

}  // namespace

TrainingPairs::TrainingPairs(Context& context, const Population& population,
                             std::span<const Profile> profiles) {
  std::vector<Buffer<TrainingPair>> parts;
  parts.push_back(find_near(context, population, profiles));
  near = parts[0].size();
  parts.push_back(draw_far(context, population, parts[0]));
  all = concatenate<TrainingPair>(context, std::move(parts));
}

size_t TrainingPairs::most_for(size_t rows) {
  const size_t sampled = std::min(rows, kSampledRows + kSampledRows / 8);
  return std::min(sampled * (neighbours_for(rows) + 1) + kFarPairs, 2 * rows * rows);
}

}  // namespace pgk::linkage
