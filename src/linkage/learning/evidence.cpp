#include "linkage/learning/evidence.h"

#include "linkage/rubric.h"
#include "measures/scorer.h"

namespace pgk::linkage {
namespace {

// One field of these rows, as its measure takes it.
OwnedColumn write_field(Context& context, const Population& population, const Profile& profile,
                        std::span<const uint32_t> rows) {
  Model model;
  add_unweighed_field(model, profile);
  model.add_level({});
  const OwnedRubric rubric(model);
  const Table& all = population.values();
  return write_column(
      context, rows.size(), 1, population.grain(),
      [&](Range part, ByteVector& bytes, Slice* slices) {
        RecordWriter writer(*rubric);
        for (const uint32_t row : rows.subspan(part.begin, part.size())) {
          const size_t place = size_t{population.position(row)} * all.field_count + profile.field;
          *slices++ =
              writer
                  .write_field({{all.texts.bytes, all.texts.slices.subspan(place, 1)}}, 0, 0, bytes)
                  .text;
        }
      });
}

}  // namespace

void add_unweighed_field(Model& model, const Profile& profile) {
  model.add_field(profile.measure).unseen_copies = profile.unseen_copies;
  for (const auto& [trigram, copies] : profile.trigram_copies)
    model.add_note(Note::kTrigram,
                   {reinterpret_cast<const uint8_t*>(trigram.data()), trigram.size()}, copies);
}

Evidence::Evidence(Context& context, const Population& population,
                   std::span<const Profile> profiles, std::span<const TrainingPair> pairs)
    : profiles(profiles),
      pairs(pairs),
      plain_levels_(context.memory, pairs.size() * width()),
      levels_(context.memory, plain_levels_.size()),
      rarities_(context.memory, plain_levels_.size()) {
  const Buffer<uint32_t> numbers(context.memory, population.size());
  for (const TrainingPair& pair : pairs) numbers[pair.rows.a] = numbers[pair.rows.b] = 1;
  const Buffer<uint32_t> rows = parallel_select(
      context, numbers.size(), kGrain, [&](size_t row) { return numbers[row] != 0; },
      [](uint32_t row) { return row; });
  for (size_t i = 0; i < rows.size(); ++i) numbers[rows[i]] = i;
  ends_ = parallel_map(context, pairs.size(), [&](size_t i) {
    return RowPair{numbers[pairs[i].rows.a], numbers[pairs[i].rows.b]};
  });
  common_ = parallel_map(context, rows.size() * width(), [&](size_t i) {
    const Profile& profile = profiles[i % width()];
    return std::min<uint32_t>(profile.find(population.value(rows[i / width()], profile.field)),
                              profile.common.size());
  });
  compare(context, population, rows);
  weigh_values(context);
}

void Evidence::compare(Context& context, const Population& population,
                       std::span<const uint32_t> rows) {
  constexpr size_t kTaskPairs = 4096;
  const Buffer<Entry> entries = parallel_map(context, rows.size(), [](uint32_t i) {
    return Entry{i, 0};
  });
  for (size_t field = 0; field < width(); ++field) {
    const Profile& profile = profiles[field];
    const measures::Formula& formula = kMeasures[profile.measure].formula;
    const Speller speller = measures::spelling_of(formula).speller;
    const OwnedColumn column = write_field(context, population, profile, rows);
    const Alphabet alphabet(context, utf8_encoding(), column.view());
    const DistinctTexts spelt(context, {column.view()}, utf8_encoding(), entries, alphabet, false,
                              {&speller, 1});
    const TextsView texts = spelt.view();
    const std::span<const double> cuts = profile.scale().cuts;
    context.for_ranges(pairs.size(), kTaskPairs, [&](size_t begin, size_t end) {
      Pacer pacer([&] { context.check(); });
      measures::Scorer scorer(context.memory, pacer, alphabet.size());
      for (size_t pair = begin; pair < end; ++pair) {
        const auto [a, b] = ends_[pair];
        plain_levels_[pair * width() + field] =
            texts.is_null(a) || texts.is_null(b)
                ? kMissingLevel
                : std::ranges::upper_bound(
                      cuts, scorer.score(formula, texts[a], texts[b], cuts.front())) -
                      cuts.begin();
      }
    });
  }
}

void Evidence::weigh_values(Context& context) {
  constexpr float kPlaceholder = -std::numeric_limits<float>::infinity();
  std::vector<std::vector<float>> by_place;
  for (const Profile& profile : profiles) {
    std::vector<float>& own = by_place.emplace_back(profile.rarities());
    for (size_t place = 0; place < profile.common.size(); ++place) {
      if (profile.common[place].is_placeholder) own[place] = kPlaceholder;
    }
  }
  context.for_ranges(pairs.size(), kGrain / 4, [&](size_t begin, size_t end) {
    for (size_t pair = begin; pair < end; ++pair) {
      for (size_t field = 0, i = pair * width(); field < width(); ++field, ++i) {
        const float rarity = std::min(by_place[field][common_[ends_[pair].a * width() + field]],
                                      by_place[field][common_[ends_[pair].b * width() + field]]);
        levels_[i] = rarity == kPlaceholder ? kMissingLevel : plain_levels_[i];
        rarities_[i] = levels_[i] == kMissingLevel ? 0 : rarity;
      }
    }
  });
}

}  // namespace pgk::linkage
