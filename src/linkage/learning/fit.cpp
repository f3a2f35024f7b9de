#include "linkage/learning/fit.h"

#include "linkage/constants.h"
#include "linkage/weights.h"

namespace pgk::linkage {
namespace {

// Fixed, since it decides the order of sums.
constexpr size_t kTaskPairs = 16384;

void make_shares(ByLevel& counts) {
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  for (double& count : counts) count /= total;
}

class Fitter {
 public:
  Fitter(Context& context, const Population& population, const Evidence& evidence, size_t near,
         std::span<const uint32_t> identity)
      : context_(context),
        population_(population),
        evidence_(evidence),
        pairs_(evidence.pairs),
        near_(near),
        identity_(identity),
        containments_(find_containments(context, population, evidence.profiles)),
        far_(tabulate(
            pairs_.size() - near, [&](size_t i) { return pairs_[near + i].mass; },
            [&](size_t i) { return near + i; })),
        everything_(tabulate(near, [](size_t /*pair*/) { return 1; })),
        by_row_(context.memory, population.size()) {
    everything_.add(far_);
    for (const TrainingPair& pair : pairs_) total_ += pair.mass;
    fit_.weights = {context.memory, pairs_.size()};
  }

  Fit run() {
    sow();
    for (size_t round = 0; round < kMostRounds && !fit_.has_converged; ++round) {
      // The seeds differ in nothing, so they alone would never let a pair in that does.
      estimate(kImaginedMatches + (round == 0 ? fit_.matches : 0));
      weigh(0, near_);
      const double before = std::exchange(fit_.matches, 0);
      population_.are_two_tables() ? match_one_to_one() : match_any();
      for (const Match& match : matches_) fit_.matches += match.probability;
      fit_.has_converged = round >= kFewestRounds &&
                           std::abs(fit_.matches - before) <= kConvergedWithin * before + 0.01;
    }
    weigh(near_, pairs_.size());
    return std::move(fit_);
  }

 private:
  struct Match {
    uint32_t pair;
    double probability;
    double vote;  // in what matches are like
  };

  // Of the first so many of some pairs.
  template <class MassOf, class PairAt = std::identity>
  CrossTable tabulate(size_t count, const MassOf& mass_of, const PairAt& pair_at = {}) const {
    const size_t grain = std::max(kTaskPairs, ceil_div(count, 16));
    std::vector<CrossTable> parts(ceil_div(count, grain) + 1, CrossTable(evidence_.width()));
    context_.for_ranges(count, grain, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i)
        parts[begin / grain + 1].add(evidence_.levels(pair_at(i)), mass_of(i));
    });
    for (size_t i = 1; i < parts.size(); ++i) parts[0].add(parts[i]);
    return parts[0];
  }

  // Households can only be sought among matches, which must first be found in spite of such fields.
  bool differs(size_t pair, size_t field) const {
    return evidence_.differs(pair, field) &&
           !(identity_.empty() && evidence_.profiles[field].seems_useless);
  }

  double share_differing(size_t pair) const {
    double differing = 0;
    double all = 0;
    for (size_t field = 0; field < evidence_.width(); ++field) {
      const Profile& profile = evidence_.profiles[field];
      const double letters = profile.mean_size * static_cast<double>(profile.rows);
      differing += differs(pair, field) ? letters : 0;
      all += letters;
    }
    return differing / std::max(all, 1.0);
  }

  // kNone unless it differs in just one field.
  uint32_t only_difference(size_t pair) const {
    uint32_t found = kNone;
    for (uint32_t field = 0; field < evidence_.width(); ++field) {
      if (differs(pair, field) && std::exchange(found, field) != kNone) return kNone;
    }
    return found;
  }

  bool may_be_seed(const TrainingPair& pair) const {
    return pair.is_mutual || (!population_.are_two_tables() && pair.cosine > kCosineOfASeed);
  }

  // The first matches differ in no field. Two tables also get anchors, which stay matches.
  void sow() {
    const bool are_two_tables = population_.are_two_tables();
    anchors_ = {context_.memory, are_two_tables ? population_.size() : 0};
    for (uint32_t i = 0; i < near_; ++i) {
      const TrainingPair& pair = pairs_[i];
      if (!may_be_seed(pair)) continue;
      const double differing = share_differing(i);
      if (differing == 0) matches_.push_back({i, 1, 1});
      if (are_two_tables && pair.is_unrivalled && differing <= kDifferenceOfAnAnchor)
        anchors_[pair.rows.a] = anchors_[pair.rows.b] = i + 1;
    }
    sow_despite_a_coarse_field();
    fit_.matches = static_cast<double>(matches_.size());
  }

  // One like the clerk leaves only the seeds that agree in it by chance, and the other matches then
  // pass for a dependence. So it has no say if it rules out most of them.
  void sow_despite_a_coarse_field() {
    std::vector<std::vector<Match>> ruled_out(evidence_.width());
    for (uint32_t i = 0; i < near_; ++i) {
      const uint32_t field = may_be_seed(pairs_[i]) ? only_difference(i) : kNone;
      if (field != kNone) ruled_out[field].push_back({i, 1, 1});
    }
    for (uint32_t field = 0; field < evidence_.width(); ++field) {
      if (evidence_.profiles[field].chance_of_equality() <= kChanceOfACoarseField ||
          std::ranges::count(identity_, field) > 0)
        ruled_out[field].clear();
    }
    const std::vector<Match>& most =
        *std::ranges::max_element(ruled_out, {}, [](const auto& seeds) { return seeds.size(); });
    if (most.size() >= std::max(kTimesTheSeeds * matches_.size(), kFewestSeedsRuledOut))
      matches_.insert(matches_.end(), most.begin(), most.end());
  }

  void estimate(double imagined) {
    CrossTable others = tabulate(
        matches_.size(), [&](size_t i) { return -matches_[i].probability; },
        [&](size_t i) { return matches_[i].pair; });
    others.add(everything_);
    fit_.fields.assign(evidence_.width(), {});
    for (const Match& match : matches_) {
      for (size_t field = 0; field < evidence_.width(); ++field)
        fit_.fields[field].of_matches[evidence_.levels(match.pair)[field]] += match.vote;
    }
    for (size_t f = 0; f < evidence_.width(); ++f) {
      FieldFit& field = fit_.fields[f];
      field.top = evidence_.profiles[f].scale().size() - 1;
      field.of_matches[kMissingLevel] = 0;
      for (size_t level = 0; level <= field.top; ++level)
        field.of_others[level] = std::max(others.of(f, f)[level][level], 0.0) + 1;
      make_shares(field.of_others);
      imagine_matches(f, imagined, field);
      make_shares(field.of_matches);
      field.weights = rising_ratios(field.of_matches, field.of_others, field.top + 1);
      for (double& ratio : std::span(field.weights).first(field.top + 1)) ratio = weight_of(ratio);
    }
    const double matches = std::max(fit_.matches, 1.0);
    const double far_mass = pairs_.size() > near_ ? (total_ - static_cast<double>(near_)) /
                                                        static_cast<double>(pairs_.size() - near_)
                                                  : 1;
    dependence_.emplace(
        evidence_.profiles,
        Dependence::Counts{others, far_, far_mass,
                           kFewestDependentPairs + kDependentShareOfMatches * matches},
        containments_);
    fit_.prior = weight_of(matches / std::max(open_pairs(), matches));
  }

  // Until there are real ones, matches are taken to be as in most tables. No level is impossible.
  void imagine_matches(size_t f, double count, FieldFit& field) const {
    const size_t agrees_from = evidence_.profiles[f].scale().agrees_from;
    for (size_t level = 0; level <= field.top; ++level) {
      const double agreeing = level == field.top     ? kShareEqual
                              : level >= agrees_from ? kShareClose / (field.top - agrees_from)
                                                     : 0;
      field.of_matches[level] +=
          count * (agreeing + (1 - kShareEqual - kShareClose) * field.of_others[level]) +
          (everything_.of(f, f)[level][level] > 0 ? kMatchesAtAnyLevel : 0);
    }
  }

  // Those that could be matches, but are not. In two tables, a row that has its partner is in none.
  double open_pairs() const {
    if (!population_.are_two_tables()) return total_ - fit_.matches;
    const uint32_t split = population_.kin_of(0).end;
    const std::span<const uint32_t> sample = population_.sample();
    const auto first = std::ranges::lower_bound(sample, split) - sample.begin();
    std::array<double, 2> taken{};
    for (const Match& match : matches_) {
      const auto [a, b] = pairs_[match.pair].rows;
      taken[0] += population_.is_sampled(a) ? match.probability : 0;
      taken[1] += population_.is_sampled(b) ? match.probability : 0;
    }
    const auto free = [](double rows, ptrdiff_t all) {
      return std::max(1 - rows / static_cast<double>(all + 1), kLeastShareWithNoPartner);
    };
    return total_ * free(taken[0], first) * free(taken[1], std::ssize(sample) - first);
  }

  void weigh(size_t first, size_t last) {
    context_.for_ranges(last - first, kTaskPairs, [&](size_t begin, size_t end) {
      for (size_t pair = first + begin; pair < first + end; ++pair) {
        const uint8_t* const levels = evidence_.levels(pair);
        const float* const rarities = evidence_.rarities(pair);
        double weight = fit_.prior;
        std::array<double, kMostFields> own{};
        size_t compared = 0;  // a long text is as good as several fields
        for (size_t field = 0; field < evidence_.width(); ++field) {
          weight += own[field] = fit_.fields[field].weight_at(levels[field], rarities[field]);
          if (evidence_.has(pair, field))
            compared += evidence_.profiles[field].holds_long_texts() ? 2 : 1;
        }
        weight -= dependence_->counted_twice(evidence_, pair, own);
        if (compared == 1 && evidence_.width() > 1) weight += kWeightOfALoneField;
        const bool is_identified =
            identity_.empty() || std::ranges::any_of(identity_, [&](size_t field) {
              return evidence_.is_sure(pair, field);
            });
        fit_.weights[pair] = static_cast<float>(is_identified ? weight : search::kRejected);
      }
    });
  }

  void find_matches_above(double least_weight) {
    matches_.clear();
    for (uint32_t pair = 0; pair < near_; ++pair) {
      if (fit_.weights[pair] > least_weight)
        matches_.push_back({pair, probability_of(fit_.weights[pair]), 0});
    }
  }

  // For each row, a sum over its matches: of_a where it is their first row, else of_b.
  template <class Value>
  void sum_by_row(const Value& of_a, const auto& of_b) {
    for (const Match& match : matches_)
      by_row_[pairs_[match.pair].rows.a] = by_row_[pairs_[match.pair].rows.b] = 0;
    for (size_t i = 0; i < matches_.size(); ++i) {
      by_row_[rows_of(i).a] += of_a(i);
      by_row_[rows_of(i).b] += of_b(i);
    }
  }
  RowPair rows_of(size_t match) const { return pairs_[matches_[match].pair].rows; }

  // A row has one vote, however large its cluster.
  void match_any() {
    find_matches_above(kLeastWeightThatTeaches);
    const auto probability = [&](size_t i) { return matches_[i].probability; };
    sum_by_row(probability, probability);
    for (size_t i = 0; i < matches_.size(); ++i)
      matches_[i].vote =
          probability(i) / std::max({1.0, by_row_[rows_of(i).a], by_row_[rows_of(i).b]});
  }

  // By belief propagation: each pair's odds fall by those of its rivals at either end.
  void match_one_to_one() {
    constexpr int kMessages = 8;
    constexpr float kSurest = 43;
    find_matches_above(kLeastWeightThatCompetes);
    std::vector<double> odds;
    for (const Match& match : matches_)
      odds.push_back(power_of_two(std::min(fit_.weights[match.pair], kSurest)));
    std::vector<double> to_a(odds.size());
    std::vector<double> to_b = odds;
    const auto send = [&] {
      sum_by_row([&](size_t i) { return to_a[i]; }, [&](size_t i) { return to_b[i]; });
    };
    for (int message = 0; message < kMessages; ++message) {
      context_.check();
      send();
      for (size_t i = 0; i < odds.size(); ++i)
        to_a[i] = odds[i] / (1 + std::max(by_row_[rows_of(i).b] - to_b[i], 0.0));
      send();
      for (size_t i = 0; i < odds.size(); ++i)
        to_b[i] = odds[i] / (1 + std::max(by_row_[rows_of(i).a] - to_a[i], 0.0));
    }
    for (size_t i = 0; i < odds.size(); ++i)
      matches_[i].vote = matches_[i].probability = to_a[i] / (1 + by_row_[rows_of(i).a]);
    std::erase_if(matches_, [&](const Match& match) {
      const auto [a, b] = pairs_[match.pair].rows;
      return anchors_[a] != 0 || anchors_[b] != 0 ||
             fit_.weights[match.pair] <= kLeastWeightThatTeachesTwoTables;
    });
    for (const uint32_t anchor : anchors_.first(population_.kin_of(0).end)) {
      if (anchor != 0) matches_.push_back({anchor - 1, 1, 1});
    }
  }

  Context& context_;
  const Population& population_;
  const Evidence& evidence_;
  const std::span<const TrainingPair> pairs_;
  const size_t near_;
  const std::span<const uint32_t> identity_;
  const std::vector<Containment> containments_;
  const CrossTable far_;
  CrossTable everything_;
  double total_ = 0;
  Buffer<double> by_row_;
  Buffer<uint32_t> anchors_;  // for each row, one more than its pair
  std::pmr::vector<Match> matches_{&context_.memory};
  std::optional<Dependence> dependence_;
  Fit fit_;
};

}  // namespace

ByLevel rising_ratios(const ByLevel& dividends, const ByLevel& divisors, size_t size) {
  struct Pool {
    size_t first;
    double dividend;
    double divisor;
  };
  std::vector<Pool> pools;
  for (size_t level = 0; level < size; ++level) {
    Pool pool{level, dividends[level], divisors[level]};
    for (; !pools.empty() &&
           pools.back().dividend * pool.divisor >= pool.dividend * pools.back().divisor;
         pools.pop_back())
      pool = {pools.back().first, pool.dividend + pools.back().dividend,
              pool.divisor + pools.back().divisor};
    pools.push_back(pool);
  }
  ByLevel ratios{};
  for (const Pool& pool : pools)
    std::fill(&ratios[pool.first], &ratios[size], pool.dividend / pool.divisor);
  return ratios;
}

Fit fit_model(Context& context, const Population& population, const Evidence& evidence, size_t near,
              std::span<const uint32_t> identity) {
  require(evidence.width() <= kMostFields, "too many fields");
  return Fitter(context, population, evidence, near, identity).run();
}

}  // namespace pgk::linkage
