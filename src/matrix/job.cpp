#include "matrix/job.h"

#include "matrix/tuning.h"
#include "runtime/parallel.h"
#include "search/estimate.h"
#include "text/gpu_memory.h"

namespace pgk::matrix {
namespace {

// For each entry, its distinct text.
Buffer<uint32_t> texts_of(Context& context, const DistinctTexts& distinct) {
  Buffer<uint32_t> texts(context.memory, distinct.entries.size());
  context.for_ranges(distinct.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t text = begin; text < end; ++text) texts[distinct.texts[text].entry] = text;
  });
  context.for_ranges(distinct.size() < texts.size() ? texts.size() : 0, kGrain,
                     [&](size_t begin, size_t end) {
                       for (size_t entry = begin; entry < end; ++entry) {
                         const uint32_t first = distinct.first_equal(entry);
                         if (first != entry) texts[entry] = texts[first];
                       }
                     });
  return texts;
}

Buffer<Entry> list_entries(Context& context, const Column& texts) {
  return parallel_select(
      context, texts.size(), kGrain, [&](size_t i) { return !texts.is_null(i); },
      [](size_t i) {
        return Entry{static_cast<uint32_t>(i), 0};
      });
}

}  // namespace

void Job::validate() const {
  encoding.validate();
  formula.validate();
  Side{rows}.validate();
  Side{columns}.validate();
  require(rows.size() * columns.size() <= kMaxEntries, "matrix too large");
}

Estimate Job::estimate() const {
  const size_t cells = rows.size() * columns.size();
  const size_t texts = rows.size() + columns.size();
  const size_t bytes = rows.bytes.size() + columns.bytes.size();
  const size_t band = std::min(cells, std::max(kBandCells, columns.size())) * sizeof(float);
  const size_t memory = prepared_bytes(texts, 1, bytes) + band + kMiB;
  const size_t uploaded = gpu_texts_bytes(texts, 1, 0, bytes);
  const size_t resident = uploaded + 4 * kMiB;

  const search::Shape left(Side{rows});
  const search::Shape right(Side{columns});
  const double preparing = search::seconds_to_prepare(left, right);
  const double scoring_seconds = static_cast<double>(cells) * 6e-9 *
                                 std::max(left.text_size(), 0.5) *
                                 std::clamp(right.text_size(), 0.5, 8.0);
  const auto moved = static_cast<double>(uploaded + cells * sizeof(float));
  return {.cpu_seconds = preparing + scoring_seconds,
          .gpu_seconds = 2 * kGpuCallSeconds + scoring_seconds / 200 + moved / kBusBytesPerSecond,
          .gpu_host_seconds = preparing + moved / kCopyBytesPerSecond,
          .memory = {memory, memory},
          .gpu_memory = {resident + 2 * sizeof(float) * std::min(cells, columns.size()),
                         resident + 2 * sizeof(float) *
                                        std::min(cells, std::max(kGpuBandCells, columns.size()))},
          .result_bytes = cells * sizeof(float)};
}

void Job::write(Context& context,
                const std::function<std::unique_ptr<GridScorer>(const Grid&)>& make_scorer,
                Sink& sink) const {
  const Buffer<Entry> left = list_entries(context, rows);
  const Buffer<Entry> right = list_entries(context, columns);
  if (left.empty() || right.empty()) return;

  const bool arrange = !too_small_to_arrange(left.size(), right.size());
  const Alphabet alphabet(context, encoding,
                          rows.bytes.size() < columns.bytes.size() ? rows : columns);
  const DistinctTexts distinct_rows(context, {rows}, encoding, left, alphabet, arrange);
  const DistinctTexts distinct_columns(context, {columns}, encoding, right, alphabet, arrange);
  const Buffer<uint32_t> row_texts = texts_of(context, distinct_rows);
  const Buffer<uint32_t> column_texts = texts_of(context, distinct_columns);
  const auto scorer =
      make_scorer({distinct_rows, distinct_columns, column_texts, formula, alphabet.size()});

  const Buffer<uint32_t> place_of(context.memory, distinct_rows.size());
  std::vector<uint32_t> texts;
  std::vector<uint32_t> places;
  const size_t band_rows = std::min(scorer->band_rows(), 4 * kGrain);
  context.for_ranges_in_order(left.size(), band_rows, [&](size_t begin, size_t end) {
    const std::span<const uint32_t> band = row_texts.subspan(begin, end - begin);
    // In the texts' order, lengths ascend: neighbouring rows take the same path.
    texts.assign(band.begin(), band.end());
    if (arrange) std::ranges::sort(texts);
    texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
    for (size_t place = 0; place < texts.size(); ++place) place_of[texts[place]] = place;
    places.resize(band.size());
    std::ranges::transform(band, places.begin(), [&](uint32_t text) { return place_of[text]; });

    std::atomic<double> done = share(begin, left.size());
    const auto advance = [&](double part) {
      context.advance_to(done += part * share(band.size(), left.size()));
    };
    scorer->write({texts, places, advance}, sink);
  });
}

}  // namespace pgk::matrix
