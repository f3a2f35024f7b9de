#include "index/search/stripe_search.h"

namespace pgk::index {
namespace {

// Copying this much costs about as much as one more read does.
constexpr size_t kGapBytes = 512;
constexpr size_t kMostCopiedBytes = 16 * kKiB;

constexpr int kLongestPrefix = measures::TextMeasure::kLongestPrefix;
static_assert(kLongestPrefix == sizeof(Posting::head));

}  // namespace

std::span<const uint16_t> Question::bitmaps(uint32_t bitmap_count) {
  std::vector<uint16_t>& known = known_bitmaps[std::countr_zero(bitmap_count)];
  if (known.empty()) {
    const std::span<const uint16_t> found = features.bitmaps(posting.text, bitmap_count);
    known.assign(found.begin(), found.end());
    std::ranges::sort(known);  // neighbours may share a page
  }
  return known;
}

StripeSearch::StripeSearch(Pages& pages, Owner owner, Block root, Question& question)
    : question_(question), stripe_(pages, owner, root) {
  if (question.probe.favours_prefix()) fences_ = stripe_.read_fences();
  bitmaps_.reserve(question.posting.size);
  for (const uint16_t bitmap : question.bitmaps(stripe_.header().bitmap_count)) {
    if (const std::optional<size_t> at = stripe_.bitmap_at(bitmap)) bitmaps_.push_back(*at);
  }
}

// A piece is in the order of heads, so the texts with a longer prefix lie amid those with a
// shorter.
void StripeSearch::append_runs(const Piece& piece, std::vector<Run>& runs) {
  Range rest = piece.texts;
  const auto append = [&](Range texts, int prefix) {
    Run* const last = runs.empty() ? nullptr : &runs.back();
    if (last != nullptr && last->size == piece.size && last->prefix == prefix &&
        last->texts.end == texts.begin) {
      last->texts.end = texts.end;
    } else if (texts.size() > 0) {
      runs.push_back({texts, piece.size, prefix});
    }
  };
  for (int prefix = 0; prefix < kLongestPrefix && !fences_.empty() && rest.size() > 0; ++prefix) {
    const uint32_t later_bytes = (uint32_t{1} << 8 * (kLongestPrefix - 1 - prefix)) - 1;
    const uint32_t least = question_.posting.head & ~later_bytes;
    const uint32_t greatest = least | later_bytes;
    const auto first = fences_.begin() + ceil_div(rest.begin, kFenceTexts);
    const auto last = fences_.begin() + ceil_div(rest.end, kFenceTexts);
    const auto low = std::partition_point(first, last, [&](uint32_t head) { return head < least; });
    const auto high =
        std::partition_point(low, last, [&](uint32_t head) { return head <= greatest; });
    const auto text_at = [&](auto fence) -> uint32_t {
      return (fence - fences_.begin()) * kFenceTexts;
    };
    const Range longer{low == first ? rest.begin : text_at(low - 1) + 1,
                       high == last ? rest.end : text_at(high)};
    append({rest.begin, longer.begin}, prefix);
    append({longer.end, rest.end}, prefix);
    rest = longer;
  }
  append(rest, kLongestPrefix);
}

void StripeSearch::count(Range texts) {
  constexpr uint32_t kAtOnce = Counts::kWordsAtOnce;
  const Range words{texts.begin / 64 / kAtOnce * kAtOnce,
                    static_cast<uint32_t>(bitmap_words(texts.end))};
  const Range padded{words.begin, static_cast<uint32_t>(round_up(words.end, kAtOnce))};
  counts_ = std::make_unique<Counts>(bitmaps_.size(), padded);
  const FourBitmaps& copies = question_.bitmap_copies;
  for (size_t next = 0; next < bitmaps_.size();) {
    for (const Plane& copy : copies) {
      const size_t copied = next < bitmaps_.size() ? words.size() : 0;
      if (copied > 0) {
        stripe_.blob().read(bitmaps_[next++] + words.begin * sizeof(uint64_t),
                            std::span(copy.data(), copied));
      }
      std::fill(copy.data() + copied, copy.data() + padded.size(), 0);
    }
    counts_->add(copies);
  }
}

void StripeSearch::score(std::span<const uint16_t> texts, double cutoff,
                         std::vector<double>& scores) {
  std::vector<uint8_t>& copies = question_.record_copies;
  const Piece* piece = nullptr;
  while (!texts.empty()) {
    if (piece == nullptr || texts[0] >= piece->texts.end) piece = &stripe_.piece_of(texts[0]);
    const size_t width = piece->width();
    size_t count = 1;
    while (count < texts.size() && texts[count] < piece->texts.end &&
           (texts[count] - texts[count - 1] - 1) * width <= kGapBytes &&
           (texts[count] - texts[0]) * width <= kMostCopiedBytes) {
      ++count;
    }
    const size_t size = (texts[count - 1] - texts[0] + 1) * width;
    if (copies.size() < size) copies.resize(size);
    stripe_.blob().read(piece->record_at(texts[0]), std::span(copies).first(size));
    for (const uint16_t text : texts.first(count)) {
      const size_t at = (text - texts[0]) * width + sizeof(uint32_t);
      scores.push_back(question_.score(Bytes(copies).subspan(at, piece->length), cutoff));
    }
    texts = texts.subspan(count);
  }
}

}  // namespace pgk::index
