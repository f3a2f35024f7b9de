#include "measures/edit/probe.h"

#include <optional>

#include "measures/edit/scorer.h"

namespace pgk::edit {
namespace {

constexpr size_t kRows = Scorer::kRows;

// The whole table for a pattern of several words, whose masks are made once. Each step of a column
// waits for the one above, so two columns at a time take little longer than one.
class WholeTable {
 public:
  static bool is_worthwhile(Symbols pattern, size_t alphabet_size) {
    return pattern.size() > 2 * kRows && ceil_div(pattern.size(), 8) * alphabet_size <= 4 * kMiB;
  }

  WholeTable(Symbols pattern, size_t alphabet_size, Pacer& pacer)
      : pacer_(pacer),
        length_(pattern.size()),
        columns_(ceil_div(length_, kRows)),
        masks_(alphabet_size * columns_.size()) {
    for (size_t i = 0; i < length_; ++i)
      masks_[pattern[i] * columns_.size() + i / kRows] |= uint64_t{1} << i % kRows;
  }

  int distance(Symbols text) {
    std::ranges::fill(columns_, Column<uint64_t>());
    for (size_t j = 0; j + 1 < text.size(); j += 2) advance(text.subspan(j).first<2>());
    if (text.size() % 2 == 1) advance(text.last<1>());
    int distance = static_cast<int>(text.size());
    int rows = static_cast<int>(length_);
    for (const Column<uint64_t>& column : columns_)
      distance +=
          column.climb(Positions<uint64_t, 1>::below(std::exchange(rows, rows - kRows)).words[0]);
    return distance;
  }

 private:
  template <size_t Count>
  void advance(std::span<const Symbol, Count> symbols) {
    const size_t words = columns_.size();
    pacer_.spend(Count * words);
    std::array<const uint64_t*, Count> same;
    for (size_t k = 0; k < Count; ++k) same[k] = &masks_[symbols[k] * words];
    std::array<Carry<uint64_t>, Count> carries;
    Column<uint64_t>* const columns = columns_.data();
    for (size_t word = 0; word < words; ++word) {
      Column<uint64_t> column = columns[word];
      for (size_t k = 0; k < Count; ++k) carries[k] = column.advance(same[k][word], carries[k]);
      columns[word] = column;
    }
  }

  Pacer& pacer_;
  size_t length_;
  std::vector<Column<uint64_t>> columns_;
  std::vector<uint64_t> masks_;  // [symbol][word]
};

// The scorer leaves out what two texts have in common at their ends, and cells far from the
// diagonal.
bool needs_whole_table(Symbols a, Symbols b, int most) {
  const size_t end = std::min(a.size(), b.size()) / 8;
  return std::cmp_greater(2 * most, a.size()) && !std::ranges::equal(a.first(end), b.first(end)) &&
         !std::ranges::equal(a.last(end), b.last(end));
}

class Probe final : public measures::Probe {
 public:
  Probe(Scoring scoring, Encoding encoding, Bytes text, Pacer& pacer)
      : scoring_(scoring), alphabet_(encoding, text), scorer_(memory_, pacer, alphabet_.size()) {
    if (WholeTable::is_worthwhile(alphabet_.probe(), alphabet_.size()))
      whole_table_.emplace(alphabet_.probe(), alphabet_.size(), pacer);
  }

  double bound(int size, int shared, int /*prefix*/) const override {
    const int longer = std::max(size, static_cast<int>(alphabet_.probe().size()));
    return scoring_.score(longer - shared, longer);
  }

  // Many texts have one bound, and these are the likeliest to reach it.
  bool favours_prefix() const override { return true; }

  double score(Bytes text, double cutoff) override {
    const Symbols probe = alphabet_.probe();
    const Symbols other = alphabet_.encode(text);
    const int longer = static_cast<int>(std::max(probe.size(), other.size()));
    if (whole_table_ && needs_whole_table(probe, other, scoring_.most_edits(cutoff, longer))) {
      return score_texts(scoring_, probe, other, cutoff,
                         [&](int /*most*/) { return whole_table_->distance(other); });
    }
    if (probe.size() <= std::max(other.size(), kRows))
      return scorer_.score(scoring_, probe, other, cutoff);
    // The shorter text makes fewer strips.
    const double result = scorer_.score(scoring_, other, probe, cutoff);
    scorer_.forget();
    return result;
  }

 private:
  Scoring scoring_;
  measures::ProbeAlphabet alphabet_;
  Memory memory_;
  Scorer scorer_;
  std::optional<WholeTable> whole_table_;
};

}  // namespace

std::unique_ptr<measures::Probe> make_probe(const Measure& measure, Encoding encoding, Bytes text,
                                            Pacer& pacer) {
  return std::make_unique<Probe>(measure.scoring, encoding, text, pacer);
}

}  // namespace pgk::edit
