#include "matrix/grid.h"
#include "search/jobs.h"
#include "text/distinct_texts.h"

namespace pgk::jaro_winkler {
namespace {

// For each entry, its record.
Buffer<uint32_t> records_of(Context& context, const DistinctTexts& distinct) {
  Buffer<uint32_t> records(distinct.entries.size());
  context.for_ranges(distinct.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t record = begin; record < end; ++record)
      records[distinct.records[record].entry] = record;
  });
  context.for_ranges(distinct.size() < records.size() ? records.size() : 0, kGrain,
                     [&](size_t begin, size_t end) {
                       for (size_t entry = begin; entry < end; ++entry) {
                         const uint32_t first = distinct.first_equal(entry);
                         if (first != entry) records[entry] = records[first];
                       }
                     });
  return records;
}

}  // namespace

void MatrixJob::run(const Device& device, Sink& sink) const {
  Context& context = device.context;
  const Buffer<Entry> left = list_entries(context, comparison, comparison.left, {});
  const Buffer<Entry> right = list_entries(context, comparison, comparison.right, {});
  if (left.empty() || right.empty()) return;

  const bool arrange = !too_small_to_index(left.size(), right.size());
  const Alphabet alphabet(context, comparison);
  const DistinctTexts rows(context, comparison, comparison.left, left, alphabet, arrange);
  const DistinctTexts columns(context, comparison, comparison.right, right, alphabet, arrange);
  const Buffer<uint32_t> row_records = records_of(context, rows);
  const Buffer<uint32_t> column_records = records_of(context, columns);
  const auto scorer =
      device.grid_scorer({rows, columns, column_records, comparison.scoring, alphabet.size()});

  const Buffer<uint32_t> place_of(rows.size());
  std::vector<uint32_t> records;
  std::vector<uint32_t> places;
  const size_t band_rows = std::min(scorer->band_rows(), 4 * kGrain);
  context.for_ranges_in_order(left.size(), band_rows, [&](size_t begin, size_t end) {
    const std::span<const uint32_t> band = row_records.subspan(begin, end - begin);
    // In the records' order, lengths ascend: neighbouring rows take the same path.
    records.assign(band.begin(), band.end());
    if (arrange) std::ranges::sort(records);
    records.erase(std::unique(records.begin(), records.end()), records.end());
    for (size_t place = 0; place < records.size(); ++place) place_of[records[place]] = place;
    places.resize(band.size());
    std::ranges::transform(band, places.begin(), [&](uint32_t record) { return place_of[record]; });

    std::atomic<double> done = share(begin, left.size());
    const auto advance = [&](double part) {
      context.advance_to(done += part * share(band.size(), left.size()));
    };
    scorer->write({records, places, advance}, sink);
  });
}

}  // namespace pgk::jaro_winkler
