#include "text/alphabet.h"

#include <mutex>
#include <vector>

namespace pgk::jaro_winkler {

Alphabet::Alphabet(Context& context, const Comparison& comparison) {
  const Column& left = comparison.left.texts;
  const Column& right = comparison.right.texts;
  const Column& texts = left.size() > 0 && left.bytes.size() < right.bytes.size() ? left : right;

  // The tables hold counts first, and then symbols.
  std::mutex mutex;
  const size_t grain = grain_for(texts.size(), texts.bytes.size());
  context.for_ranges(texts.size(), grain, [&](size_t begin, size_t end) {
    decltype(narrow_) narrow{};
    decltype(wide_) wide;
    for (size_t i = begin; i < end; ++i) {
      comparison.encoding.for_characters(texts[i], [&](Character character) {
        ++(character < kByteValues ? narrow[character] : wide[character]);
      });
    }
    const std::lock_guard lock(mutex);
    std::ranges::transform(narrow_, narrow, narrow_.begin(), std::plus());
    for (const auto& [character, count] : wide) wide_[character] += count;
  });

  std::vector<Symbol*> counts;
  counts.reserve(kByteValues + wide_.size());
  for (Symbol& count : narrow_) {
    if (count > 0) counts.push_back(&count);
  }
  for (auto& [character, count] : wide_) counts.push_back(&count);
  std::ranges::sort(counts, [](const Symbol* a, const Symbol* b) { return *a > *b; });
  for (Symbol* count : counts) *count = size_++;
}

}  // namespace pgk::jaro_winkler
