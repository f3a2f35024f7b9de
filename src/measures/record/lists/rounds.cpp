#include "measures/record/lists/rounds.h"

#include "runtime/heap.h"
#include "runtime/parallel.h"

namespace pgk::record::lists {
namespace {

using search::Pair;

class Rounds {
 public:
  Rounds(Context& context, Device& device, const Walk& walk, const Survey& survey, Tally& tally)
      : context_(context),
        walk_(walk),
        scan_(walk.scan),
        survey_(survey),
        tally_(tally),
        target_count_(walk.fields.front()->values.targets.size()),
        walker_(device.begin(walk)),
        prices_(device.speeds()),
        prices_if_all_pass_(prices_.with_scoring(kToMergePair + survey.seconds_to_score)),
        queries_(parallel_map(context, scan_.part.size(),
                              [&](size_t i) { return start(scan_.part.begin + i, device); })),
        heaps_(parallel_map(context, queries_.size() * scan_.keep,
                            [](size_t /*place*/) { return search::kNoPair; })) {}

  Buffer<uint32_t> run() {
    if (scan_.keep > 0) {
      for (const double share : kEarlyRounds) take_round(share);
    }
    take_round(std::nullopt);
    hand_on_heaps();
    return parallel_select(
        context_, queries_.size(), kGrain,
        [&](size_t i) { return queries_[i].state == State::kLeftToTiles; },
        [&](size_t i) { return static_cast<uint32_t>(scan_.part.begin + i); });
  }

 private:
  enum class State : uint8_t { kOpen, kDone, kLeftToTiles };
  struct Query {
    Progress progress;
    State state;
  };

  Query start(uint32_t number, const Device& device) const {
    Query query{};
    for (size_t field = 0; field < walk_.close.size(); ++field)
      query.progress.losses[field] =
          loss_of_query(walk_.lists.rules, walk_.lists.queries, number, field);
    if (walk_.lists.queries.longest_field(number) > device.longest_field())
      query.state = State::kLeftToTiles;
    return query;
  }

  // An early round has a share of the time that tiles would take.
  void take_round(std::optional<double> share) {
    constexpr size_t kQueriesPerTask = 1024;
    std::vector<std::pmr::vector<Step>> parts;
    for (size_t i = 0; i < queries_.size(); i += kQueriesPerTask)
      parts.emplace_back(&context_.memory);
    std::atomic<size_t> ended = 0;
    context_.for_ranges(queries_.size(), kQueriesPerTask, [&](size_t begin, size_t end) {
      size_t count = 0;
      for (size_t i = begin; i < end; ++i) {
        if (queries_[i].state != State::kOpen) continue;
        plan(queries_[i], scan_.part.begin + i, share, parts[begin / kQueriesPerTask]);
        count += queries_[i].state == State::kDone ? 1 : 0;
      }
      ended += count;
    });
    const Buffer<Step> steps = concatenate<Step>(context_, std::move(parts));
    const double part = pgk::share(ended, queries_.size());
    if (steps.empty()) return scan_.advance(part);
    walker_->take_steps(
        steps, [&](std::span<Pair> pairs) { take(pairs); },
        [&](double done) { scan_.advance(done * part); }, tally_);
  }

  void plan(Query& query, uint32_t number, std::optional<double> share,
            std::pmr::vector<Step>& steps) const {
    const double cutoff = scan_.cutoffs[number];
    if (cutoff == search::kSatisfied || scan_.ranges[number].empty()) {
      query.state = State::kDone;
      return;
    }
    Reaches reaches;
    for (size_t field = 0; field < walk_.close.size(); ++field)
      reaches[field] = walk_.close[field]->reach_of(number);
    const int allowed = allowed_loss(walk_.lists.rules, cutoff);
    const double by_tiles =
        scan_.ranges[number].size() * survey_.tile_seconds(walk_.lists.rules, cutoff);
    const Prices prices = prices_.with_scoring(survey_.scoring_seconds(cutoff))
                              .within(scan_.ranges[number].size(), target_count_);
    Route route = find_route(reaches, query.progress, allowed, prices, by_tiles);
    if (share && (!route.is_complete || route.seconds > *share * by_tiles)) {
      route = find_route(reaches, query.progress, allowed,
                         route.is_complete ? prices : prices_if_all_pass_, *share * by_tiles);
    } else if (!route.is_complete) {
      query.state = State::kLeftToTiles;
      return;
    }
    if (route.is_complete) query.state = State::kDone;
    add_steps({.query = number, .targets = scan_.ranges[number], .cutoff = cutoff}, allowed,
              reaches, route.depths, query.progress, steps);
  }

  // The longest lists come last, when least of the allowance is left for their targets.
  static void add_steps(Step step, int allowed, const Reaches& reaches, const Depths& depths,
                        Progress& progress, std::pmr::vector<Step>& steps) {
    std::array<std::pair<uint32_t, uint32_t>, kListedFields> order;  // of targets and field
    size_t count = 0;
    for (uint32_t field = 0; field < kListedFields; ++field) {
      if (depths[field] > progress.depths[field])
        order[count++] = {reaches[field][depths[field]].targets, field};
    }
    std::ranges::sort(std::span(order).first(count));
    for (const auto& [targets, field] : std::span(order).first(count)) {
      const Reach& reach = reaches[field][depths[field]];
      step.field = field;
      step.close = {reaches[field][progress.depths[field]].close_end, reach.close_end};
      step.spare =
          std::accumulate(progress.losses.begin(), progress.losses.end(), allowed, std::minus());
      step.before = progress;
      if (!step.close.empty() && step.spare >= 0) steps.push_back(step);
      progress.depths[field] = depths[field];
      progress.losses[field] = std::max(progress.losses[field], reach.loss);
    }
  }

  void take(std::span<Pair> pairs) {
    if (scan_.keep == 0) return hand_on(pairs);
    for (const Pair& pair : pairs) {
      Pair* const heap = &heaps_[size_t{pair.query - scan_.part.begin} * scan_.keep];
      if (!search::Better()(pair, *heap)) continue;
      replace_worst(heap, scan_.keep, pair, search::Better());
      double& cutoff = scan_.cutoffs[pair.query];
      cutoff = scan_.first_found ? search::kSatisfied : std::max(cutoff, heap->score);
    }
  }

  void hand_on(std::span<Pair> pairs) const {
    for (Pair& pair : pairs) pair.query = scan_.queries.texts[pair.query].entry;
    scan_.consume(pairs);
  }

  // The tiles will find their own queries' pairs again.
  void hand_on_heaps() const {
    context_.for_ranges_in_order(heaps_.size(), search::kPairBatch, [&](size_t begin, size_t end) {
      const std::span<Pair> pairs = heaps_.subspan(begin, end - begin);
      const auto dropped = std::ranges::remove_if(pairs, [&](const Pair& pair) {
        return pair.query == kNone ||
               queries_[pair.query - scan_.part.begin].state == State::kLeftToTiles;
      });
      if (dropped.size() < pairs.size()) hand_on(pairs.first(pairs.size() - dropped.size()));
    });
  }

  Context& context_;
  const Walk& walk_;
  const search::Scan& scan_;
  const Survey& survey_;
  Tally& tally_;
  const size_t target_count_;
  const std::unique_ptr<Walker> walker_;
  const Prices prices_;
  const Prices prices_if_all_pass_;  // as under a cutoff too low for any route
  const Buffer<Query> queries_;
  const Buffer<Pair> heaps_;
};

}  // namespace

Buffer<uint32_t> follow_routes(Context& context, Device& device, const Walk& walk,
                               const Survey& survey, Tally& tally) {
  return Rounds(context, device, walk, survey, tally).run();
}

}  // namespace pgk::record::lists
