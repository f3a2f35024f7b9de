#include "measures/record/lists/scanner.h"

#include "measures/record/lists/rounds.h"
#include "runtime/parallel.h"
#include "search/chosen_queries.h"

namespace pgk::record::lists {
namespace {

using search::Scan;

// A query's values, their reaches and their texts, and its steps.
constexpr size_t kBytesPerQueryField = Values::kBytesPerRecord + (kMostLevels + 1) * sizeof(Reach) +
                                       sizeof(Close) + kBytesPerRoutedField;
// Fewer would each find their close values alone.
constexpr size_t kFewestQueriesAtOnce = 1024;

// With fewer, even scoring them all is quicker than a survey.
constexpr size_t kFewestPairsToSample = 1 << 20;

size_t pairs_of(const Scan& scan) {
  size_t pairs = 0;
  for (const Range range : scan.ranges.subspan(scan.part.begin, scan.part.size()))
    pairs += range.size();
  return pairs;
}

uint32_t first_target_of(const Scan& scan) {
  return std::ranges::min(scan.ranges.subspan(scan.part.begin, scan.part.size()), {}, &Range::begin)
      .begin;
}

class ListScanner : public search::Scanner {
 public:
  ListScanner(Context& context, const Measure& measure, const search::TiledTargets& targets,
              std::unique_ptr<Device> device, std::unique_ptr<Scanner> tiles)
      : context_(context),
        measure_(measure),
        rules_(measure_.rules),
        targets_(targets),
        field_count_(std::min(rules_.fields.size(), kListedFields)),
        device_(std::move(device)),
        speeds_(device_->speeds()),
        tiles_(std::move(tiles)) {
    deepest_.fill(kMostLevels);
  }

  void warm_up(size_t queries) override {
    const std::span<const DistinctText> texts = targets_.texts().texts;
    const bool is_one_block = !texts.empty() && texts.front().block == texts.back().block;
    if (is_one_block) seconds_announced_ = guess_tile_seconds(queries * texts.size());
    if (!make_lists(seconds_announced_, 0)) tiles_->warm_up(queries);
  }

  void scan(const Scan& scan) override {
    const size_t count = scan.part.size();
    const double seconds = guess_tile_seconds(scan);
    seconds_so_far_ += seconds;
    const double seconds_in_all = std::max(
        {seconds_announced_, seconds_so_far_, seconds * share(scan.queries.size(), count)});
    // The GPU hands the CPU its long queries in the midst of a scan.
    const bool is_whole =
        scan.lengths.begin == 0 && scan.prefixes.size() == search::kAnyPrefix.size();
    const size_t at_once = is_whole && seconds > 0 && make_lists(seconds_in_all, scan.pair_bytes())
                               ? queries_at_once(scan)
                               : 0;
    if (at_once == 0) return by_tiles(scan);
    const size_t even_size = ceil_div(count, ceil_div(count, at_once));
    for (size_t first = scan.part.begin; first < scan.part.end; first += even_size) {
      Scan part = scan;
      part.part = Range::of(first, first + even_size) & scan.part;
      part.advance = [&](double step) { scan.advance(step * share(part.part.size(), count)); };
      if (!by_lists(part, seconds_in_all, outlook_)) by_tiles(part);
    }
  }

  uint64_t pairs_scored() const override { return tiles_->pairs_scored() + tally_.scored; }
  search::Effort effort() const override {
    return effort_ + search::Effort{.pairs_met = tally_.met};
  }
  search::Preparer preparer() const override { return tiles_->preparer(); }

 private:
  // What is known of some kind of queries.
  struct Outlook {
    std::optional<Survey> survey;
    double tiles_per_guess = 1;
    double seconds_since_survey = 0;
  };

  // Before any survey: as if the filter stopped halfway through the fields.
  double guess_tile_seconds(size_t pairs) const {
    return static_cast<double>(pairs * (field_count_ + 1)) / 2 * kToFilterField * tile_penalty /
           speeds_.tiles;
  }

  // A cutoff that rises is taken to end a quarter of the way to the top.
  double guess_tile_seconds(const Scan& scan) {
    const size_t pairs = pairs_of(scan);
    if (pairs < kFewestPairsToSample || !targets_.is_filtered()) return guess_tile_seconds(pairs);
    double cutoff = scan.cutoffs[scan.part.begin];
    if (scan.keep > 0 && !scan.first_found)
      cutoff += std::max(targets_.traits().highest_score - cutoff, 0.0) / 4;
    return guess_tile_seconds(pairs) + static_cast<double>(pairs) * passing().share_at(cutoff) *
                                           speeds_.seconds_to_score(rules_.fields.size());
  }

  const Passing& passing() {
    return passing_ ? *passing_ : passing_.emplace(measure_, targets_.texts());
  }

  double survey_seconds() const {
    return seconds_to_survey(field_count_) / speeds_.host + 4 * speeds_.seconds_to_begin;
  }

  // Whether there are lists. They are made if that adds little to so many seconds of tiles.
  bool make_lists(double tile_seconds, size_t other_bytes) {
    if (!fields_.empty()) return true;
    const size_t cells = targets_.texts().size() * field_count_;
    const double seconds = static_cast<double>(cells) * kToNumberField / speeds_.host;
    if (!targets_.is_filtered() || seconds + survey_seconds() > kSurveyShare * tile_seconds ||
        !context_.memory.has_room(cells * ListedValues::kBytesPerRecord + other_bytes +
                                  field_count_ *
                                      (kFewestQueriesAtOnce * kBytesPerQueryField + kMiB))) {
      return false;
    }
    std::vector<std::unique_ptr<ListedField>> fields;
    losses_.clear();
    for (size_t field = 0; field < field_count_; ++field) {
      fields.push_back(std::make_unique<ListedField>(context_, targets_, rules_, field));
      losses_.emplace_back(rules_, rules_.fields[field]);
    }
    context_.for_each(field_count_,
                      [&](size_t field) { fields[field]->values.fill_lists(context_); });
    fields_ = std::move(fields);
    return true;
  }

  size_t bytes_for(const Scan& scan, size_t queries) const {
    const size_t symbols = scan.queries.symbols.size() / scan.queries.size();
    return queries * (field_count_ * kBytesPerQueryField + prepared_bytes(1, 1, symbols));
  }

  // 0 if there is no room.
  size_t queries_at_once(const Scan& scan) const {
    const size_t wanted = std::min<size_t>(scan.part.size(), search::kListedScanQueries);
    const size_t others = scan.pair_bytes() + field_count_ * kMiB / 2;
    // As much again is for close values.
    const size_t each = 2 * bytes_for(scan, 1);
    const size_t room = context_.memory.room(others + wanted * each);
    const size_t fitting = (room - std::min(room, others)) / each;
    return fitting >= std::min(wanted, kFewestQueriesAtOnce) ? fitting : 0;
  }

  void by_tiles(const Scan& scan) {
    tiles_->scan(scan);
    effort_.tiled_queries += scan.part.size();
    effort_.pairs_met += pairs_of(scan);
  }

  // Where cutoffs rise, the tiles tell how far.
  std::vector<SurveyedQuery> sample_of(const Scan& scan) const {
    const size_t count = std::min<size_t>(scan.part.size(), kSurveyedQueries);
    std::vector<uint32_t> numbers;
    std::vector<SurveyedQuery> sample;
    for (size_t i = 0; i < count; ++i) {
      const uint32_t query =
          numbers.emplace_back(scan.part.begin + (2 * i + 1) * scan.part.size() / (2 * count));
      sample.push_back({query, scan.cutoffs[query], scan.ranges[query].size()});
    }
    if (scan.keep == 0 || scan.first_found) return sample;
    const search::ChosenQueries chosen(context_, scan, numbers);
    Scan some = chosen.scan(0);
    some.consume = [](std::span<const search::Pair> /*pairs*/) {};
    tiles_->scan(some);
    for (size_t i = 0; i < count; ++i) sample[i].cutoff = some.cutoffs[i];
    return sample;
  }

  // False if it has found tiles to be quicker, or too little room.
  bool by_lists(const Scan& scan, double seconds_in_all, Outlook& outlook) {
    std::optional<Survey>& survey = outlook.survey;
    const size_t count = scan.part.size();
    const double seconds = guess_tile_seconds(scan);
    outlook.seconds_since_survey += seconds;
    const double sampled = scan.keep > 0 ? seconds * share(kSurveyedQueries, count) : 0;
    const bool surveys = survey_seconds() + sampled / tile_penalty <=
                         kSurveyShare * (survey ? outlook.seconds_since_survey : seconds_in_all);
    const auto is_worthwhile = [&] {
      return survey && survey->seconds * static_cast<double>(count) + 4 * speeds_.seconds_to_begin <
                           kWorthwhileShare * seconds * outlook.tiles_per_guess;
    };
    if (!surveys && !is_worthwhile()) return false;

    std::vector<std::unique_ptr<Values>> values(field_count_);
    for (size_t field = 0; field < field_count_; ++field)
      values[field] = std::make_unique<Values>(context_, scan.queries.view(), scan.part, field);
    if (surveys) {
      survey =
          make_survey(context_, {rules_, targets_, fields_, losses_, scan.queries.view(), values,
                                 count, sample_of(scan), seconds_in_all / seconds, speeds_,
                                 passing(), deepest_, most_listed_passing_, first_target_of(scan)});
      outlook.tiles_per_guess = survey->seconds_by_tiles * static_cast<double>(count) / seconds;
      outlook.seconds_since_survey = 0;
    }
    return survey && is_worthwhile() && walk(scan, values, *survey);
  }

  std::unique_ptr<CloseValues> find_close(const Scan& scan, ListedField& field,
                                          const Values& values, const Survey& survey) {
    // A sample misses what is rare.
    const size_t unseen = 16 + 2 * field.values.size() / (kSurveyedQueries * kSurveyedTargets);
    const size_t most_pairs =
        (static_cast<size_t>(4 * survey.close_per_value[field.number]) + unseen) * values.size();
    const size_t others = scan.pair_bytes() + bytes_for(scan, scan.part.size()) +
                          (field.is_searchable() ? 0 : field.bytes_to_search());
    const size_t room = context_.memory.room(others + most_pairs * CloseValues::kBytesPerPair);
    const size_t depth = room > others && device_->has_room(scan, 2 * field.bytes_to_search())
                             ? survey.depths[field.number]
                             : 1;
    if (depth > 1) field.make_searchable(context_, *device_, first_target_of(scan));
    return std::make_unique<CloseValues>(
        context_, rules_, field, losses_[field.number], values, depth,
        std::min<size_t>((room - std::min(room, others)) / CloseValues::kBytesPerPair, INT32_MAX));
  }

  bool walk(const Scan& scan, std::span<const std::unique_ptr<Values>> values,
            const Survey& survey) {
    if (!device_->has_room(scan, 0)) return false;
    Lists lists{rules_, scan.queries.view(), targets_.texts().view(), losses_,
                {},     survey.filter_order};
    std::vector<std::unique_ptr<CloseValues>> close;
    size_t close_bytes = 0;
    const Depths deepest_before = deepest_;
    for (const std::unique_ptr<ListedField>& field : fields_) {
      close.push_back(find_close(scan, *field, *values[field->number], survey));
      lists.fields[field->number] = {field->values.starts.data(), field->values.targets.data(),
                                     close.back()->all().data()};
      if (const size_t depth = close.back()->depth(); depth < survey.depths[field->number])
        deepest_[field->number] = depth;
      close_bytes += close.back()->all().size_bytes();
    }
    if (!device_->has_room(scan, close_bytes)) return false;
    // Gives back what the close values have not needed.
    context_.memory.room(scan.pair_bytes() + bytes_for(scan, scan.part.size()));
    const Tally before = tally_;
    const Buffer<uint32_t> left =
        follow_routes(context_, *device_, {lists, scan, fields_, close}, survey, tally_);
    close.clear();
    // Listed targets have less to spare than those of a tile, so far fewer may pass.
    if (tally_.met - before.met >= kFewestPairsToSample)
      most_listed_passing_ = 4 * share(tally_.scored - before.scored, tally_.met - before.met);
    effort_.listed_queries += scan.part.size() - left.size();
    if (left.empty()) return true;
    // A few that the sample has missed may need deeper lists, which are quickly found for so few.
    // Or many need other fields, since one has proved to have too many close values.
    const bool tries_again = 2 * left.size() <= scan.part.size() || deepest_ != deepest_before;
    const search::ChosenQueries chosen(context_, scan, left);
    const Scan some = chosen.scan(share(left.size(), scan.part.size()));
    Outlook own;
    if (!tries_again || !by_lists(some, guess_tile_seconds(some), own)) by_tiles(some);
    return true;
  }

  Context& context_;
  const Measure measure_;
  const Rules& rules_;
  const search::TiledTargets& targets_;
  const size_t field_count_;
  const std::unique_ptr<Device> device_;
  const Speeds speeds_;
  const std::unique_ptr<Scanner> tiles_;
  std::vector<FieldLosses> losses_;
  std::vector<std::unique_ptr<ListedField>> fields_;
  std::optional<Passing> passing_;
  Outlook outlook_;
  Depths deepest_{};
  double most_listed_passing_ = 1;
  // Guesses at the time of tiles.
  double seconds_announced_ = 0;
  double seconds_so_far_ = 0;
  search::Effort effort_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<search::Scanner> with_lists(Context& context, const Measure& measure,
                                            const search::TiledTargets& targets,
                                            std::unique_ptr<Device> device,
                                            std::unique_ptr<search::Scanner> tiles) {
  return std::make_unique<ListScanner>(context, measure, targets, std::move(device),
                                       std::move(tiles));
}

}  // namespace pgk::record::lists
