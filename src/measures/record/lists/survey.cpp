#include "measures/record/lists/survey.h"

#include <cmath>
#include <numeric>

#include "measures/scorer.h"

namespace pgk::record::lists {
namespace {

// What one query would find in one field among all targets, going by the sampled ones. For each
// level, with those above it, and without the equal value.
struct Finds {
  std::array<double, kMostLevels> targets{};
  std::array<double, kMostLevels> values{};
  std::array<double, kMostLevels> passing{};  // values that a filter would let through
  double sketch_loss = 0;                     // the mean

  void add(const Finds& other, double weight) {
    for (size_t level = 0; level < kMostLevels; ++level) {
      targets[level] += weight * other.targets[level];
      values[level] += weight * other.values[level];
      passing[level] += weight * other.passing[level];
    }
    sketch_loss += weight * other.sketch_loss;
  }
};

// Its start stands for a long text.
struct SampledText {
  explicit SampledText(Symbols all)
      : symbols(all.first(std::min<size_t>(all.size(), 64))),
        sorted(symbols.begin(), symbols.end()) {
    std::ranges::sort(sorted);
  }

  int shared_with(const SampledText& other) const {
    int shared = 0;
    for (size_t i = 0, j = 0; i < sorted.size() && j < other.sorted.size();) {
      const Symbol a = sorted[i];
      const Symbol b = other.sorted[j];
      shared += a == b ? 1 : 0;
      i += a <= b ? 1 : 0;
      j += b <= a ? 1 : 0;
    }
    return shared;
  }

  Symbols symbols;
  std::vector<Symbol> sorted;
};

class FieldSample {
 public:
  FieldSample(const Question& question, size_t field)
      : question_(question), field_(*question.fields[field]), losses_(question.losses[field]) {
    const size_t count = question.targets.texts().size();
    const size_t sampled = std::min(count, kSurveyedTargets);
    for (size_t i = 0; i < sampled; ++i) {
      const auto target = static_cast<uint32_t>((2 * i + 1) * count / (2 * sampled));
      const uint32_t value = field_.values.of(target);
      targets_.push_back(
          {target, value, SampledText(value == kNone ? Symbols() : field_.values[value])});
    }
  }

  Finds finds_of(uint32_t query, measures::Scorer& scorer) const {
    const TextsView targets = question_.targets.texts().view();
    const size_t own = query * targets.field_count + field_.number;
    Finds finds;
    if (question_.queries.is_null(own)) return finds;
    const SampledText text(question_.queries[own]);
    const uint32_t equal = field_.values.find(question_.queries[own]);
    const double each = share(question_.targets.texts().size(), targets_.size());
    for (const Target& target : targets_) {
      finds.sketch_loss += losses_.least(
          question_.queries.summaries<Sketch>()[own],
          targets.summaries<Sketch>()[target.number * targets.field_count + field_.number]);
      if (target.value == kNone || target.value == equal || losses_.level_count == 1) continue;
      const double bound = bound_of(text, target.text);
      const double least = losses_.least_scores[losses_.level_count - 1];
      if (bound < least) continue;
      const double score =
          scorer.score(field_.rule.formula, text.symbols, target.text.symbols, least);
      const double values = each / field_.values.list_size(target.value);
      for (size_t level = losses_.level_count - 1; bound >= losses_.least_scores[level]; --level) {
        finds.passing[level] += values;
        if (score < losses_.least_scores[level]) continue;
        finds.targets[level] += each;
        finds.values[level] += values;
      }
    }
    finds.sketch_loss /= static_cast<double>(targets_.size());
    return finds;
  }

  double mean_size() const {
    double total = 0;
    for (const Target& target : targets_) {
      if (target.value != kNone) total += static_cast<double>(field_.values[target.value].size());
    }
    return total / static_cast<double>(targets_.size());
  }

 private:
  struct Target {
    uint32_t number;
    uint32_t value;
    SampledText text;
  };

  double bound_of(const SampledText& a, const SampledText& b) const {
    const auto prefix = std::ranges::mismatch(a.symbols, b.symbols).in1 - a.symbols.begin();
    const int size = static_cast<int>(a.symbols.size());
    const int other_size = static_cast<int>(b.symbols.size());
    int shared = a.shared_with(b);
    // Hashed symbols also meet in a signature by chance.
    if (is_hashed_) shared += (size - shared) * other_size / (search::kSignatureBits / 2) + 1;
    return measures::with_measure(field_.rule.formula, [&](const auto& measure) {
      return measure.bound(size, other_size, std::min({shared, size, other_size}),
                           std::min<int>(prefix, +measure.kLongestPrefix));
    });
  }

  const Question& question_;
  const ListedField& field_;
  const FieldLosses& losses_;
  const bool is_hashed_ = measures::spelling_of(field_.rule.formula).speller != nullptr;
  std::vector<Target> targets_;
};

class Surveyor {
 public:
  Surveyor(Context& context, const Question& question)
      : context_(context),
        question_(question),
        prices_(question.speeds),
        fields_(question.fields.size()) {
    constexpr size_t kQueriesPerTask = 16;
    const size_t count = question.sample.size();
    context.for_each(fields_.size(), [&](size_t field) {
      fields_[field].sample = std::make_unique<FieldSample>(question, field);
      fields_[field].finds.resize(count);
    });
    const size_t tasks = ceil_div(count, kQueriesPerTask);
    context.for_each(fields_.size() * tasks, [&](size_t task) {
      Field& field = fields_[task / tasks];
      Pacer pacer([&] { context.check(); });
      measures::Scorer scorer(context.memory, pacer, question.targets.alphabet_size());
      for (size_t i = task % tasks; i < count; i += tasks)
        field.finds[i] = field.sample->finds_of(question.sample[i].number, scorer);
    });
    for (size_t field = 0; field < fields_.size(); ++field) summarize(field);
  }

  Survey conclude() {
    const size_t count = fields_.size();
    survey_.field_count = static_cast<double>(count);
    survey_.seconds_per_field = kToFilterField * tile_penalty / question_.speeds.tiles;
    survey_.passing = &question_.passing;
    survey_.most_listed_passing = question_.most_listed_passing;
    survey_.seconds_to_score = question_.speeds.seconds_to_score(question_.rules.fields.size());
    survey_.loss_per_field = 1;
    for (const Field& field : fields_)
      survey_.loss_per_field += field.mean.sketch_loss / survey_.field_count;
    const std::span order = std::span(survey_.filter_order).first(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(), [&](size_t i) { return fields_[i].mean.sketch_loss; });
    for (const SurveyedQuery& query : question_.sample) {
      by_tiles_.push_back(static_cast<double>(query.targets) *
                          survey_.tile_seconds(question_.rules, query.cutoff));
      survey_.seconds_by_tiles += by_tiles_.back() / static_cast<double>(question_.sample.size());
    }

    choose_depths();
    for (size_t field = 0; field < count; ++field)
      survey_.close_per_value[field] = 1 + fields_[field].mean.values[survey_.depths[field] - 1];
    return survey_;
  }

 private:
  struct Field {
    std::unique_ptr<FieldSample> sample;
    std::vector<Finds> finds;
    Finds mean;
    std::vector<std::array<Reach, kMostLevels + 1>> reaches;  // of each query, unless it is NULL
    std::array<double, kMostLevels + 1> seconds{};            // to find close values, for a query
  };

  Symbols text_of(const SurveyedQuery& query, size_t field) const {
    return question_.queries[query.number * question_.queries.field_count + field];
  }
  bool is_null(const SurveyedQuery& query, size_t field) const {
    return question_.query_values[field]->of(query.number) == kNone;
  }

  void summarize(size_t number) {
    Field& field = fields_[number];
    const ListedField& listed = *question_.fields[number];
    const FieldLosses& losses = question_.losses[number];
    const auto present = std::ranges::count_if(
        question_.sample, [&](const SurveyedQuery& query) { return !is_null(query, number); });
    for (const Finds& finds : field.finds) field.mean.add(finds, share(1, present));

    for (size_t i = 0; i < question_.sample.size(); ++i) {
      // One query meets too few close targets in the sample to go by alone.
      Finds finds;
      finds.add(field.finds[i], 0.5);
      finds.add(field.mean, 0.5);
      const Symbols text = text_of(question_.sample[i], number);
      const uint32_t equal = listed.values.find(text);
      const uint32_t equals = equal == kNone ? 0 : listed.values.list_size(equal);
      auto& reach = field.reaches.emplace_back();
      for (size_t level = 0; level < losses.level_count; ++level) {
        const double best_left =
            std::min(std::nextafter(losses.least_scores[level], search::kRejected),
                     listed.best_of_others(text.size()));
        reach[level + 1] = {static_cast<uint32_t>(1 + level + finds.values[level]),
                            static_cast<uint32_t>(equals + finds.targets[level]),
                            listed.loss_up_to(question_.rules, best_left)};
      }
    }
    for (size_t level = 1; level < losses.level_count; ++level) {
      field.seconds[level + 1] =
          seconds_to_search(number, level) / static_cast<double>(question_.query_count);
    }
  }

  double seconds_to_search(size_t number, size_t level) const {
    const Field& field = fields_[number];
    const ListedField& listed = *question_.fields[number];
    const Speeds& speeds = question_.speeds;
    const auto queries = static_cast<double>(question_.query_values[number]->size());
    const size_t count = question_.targets.texts().size();
    const double targets =
        static_cast<double>(listed.values.size()) * share(count - question_.first_target, count);
    const double size = std::max(field.sample->mean_size() / 20, 1.0);
    const search::Costs costs =
        measures::with_measure(listed.rule.formula, [&](const auto& measure) {
          return measure.costs({question_.losses[number].least_scores[level], targets + 1, size});
        });
    // A tile's bound is looser than a pair's own.
    const double scored = std::min(2 * field.mean.passing[level], targets);
    const double prepared =
        queries + (listed.is_searchable() ? 0 : targets / question_.scans_to_come);
    return 4 * speeds.seconds_to_begin +
           queries * (targets * costs.filtering + scored * costs.scoring) / speeds.tiles +
           (prepared * size * kToPrepareValue + queries * field.mean.values[level] * kToKeepClose) /
               speeds.host;
  }

  double seconds_at(const Depths& depths) const {
    double routes = 0;
    for (size_t i = 0; i < question_.sample.size(); ++i) {
      const SurveyedQuery& query = question_.sample[i];
      Reaches reaches;
      Progress start{};
      for (size_t field = 0; field < fields_.size(); ++field) {
        start.losses[field] =
            loss_of_query(question_.rules, question_.queries, query.number, field);
        if (!is_null(query, field))
          reaches[field] = std::span(fields_[field].reaches[i]).first(depths[field] + 1);
      }
      const Route route = find_route(reaches, start, allowed_loss(question_.rules, query.cutoff),
                                     prices_.with_scoring(survey_.scoring_seconds(query.cutoff))
                                         .within(query.targets, question_.targets.texts().size()),
                                     by_tiles_[i]);
      routes += route.is_complete ? route.seconds : by_tiles_[i];
    }
    double seconds = routes / static_cast<double>(question_.sample.size());
    for (size_t field = 0; field < fields_.size(); ++field)
      seconds += fields_[field].seconds[depths[field]] + 2 * kToNumberField / question_.speeds.host;
    return seconds;
  }

  // A field may be of use only together with others. So all begin as deep as could ever pay, and
  // the one change that saves most is made, for as long as there is one.
  void choose_depths() {
    Depths& depths = survey_.depths;
    std::vector<std::pair<size_t, size_t>> changes;
    for (size_t field = 0; field < fields_.size(); ++field) {
      for (size_t depth = 1;
           depth <= question_.losses[field].level_count && depth <= question_.deepest[field] &&
           fields_[field].seconds[depth] < survey_.seconds_by_tiles;
           ++depth) {
        depths[field] = depth;
        changes.emplace_back(field, depth);
      }
      depths[field] = std::max<size_t>(depths[field], 1);
    }
    survey_.seconds = seconds_at(depths);
    std::vector<double> seconds(changes.size());
    for (size_t round = 0; round < 3 * fields_.size() && !changes.empty(); ++round) {
      context_.for_ranges(changes.size(), 4, [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) {
          Depths changed = depths;
          changed[changes[i].first] = changes[i].second;
          seconds[i] = seconds_at(changed);
        }
      });
      const auto best = std::ranges::min_element(seconds);
      if (*best >= survey_.seconds) return;
      const auto [field, depth] = changes[best - seconds.begin()];
      depths[field] = depth;
      survey_.seconds = *best;
    }
  }

  Context& context_;
  const Question& question_;
  const Prices prices_;
  std::vector<Field> fields_;
  std::vector<double> by_tiles_;  // the seconds of each query
  Survey survey_;
};

}  // namespace

Survey make_survey(Context& context, const Question& question) {
  return Surveyor(context, question).conclude();
}

}  // namespace pgk::record::lists
