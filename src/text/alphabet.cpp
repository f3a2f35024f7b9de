#include "text/alphabet.h"

#include <mutex>
#include <vector>

namespace pgk {

Alphabet::Alphabet(Context& context, Encoding encoding, const Column& texts) {
  // The tables hold counts first, and then symbols.
  std::mutex mutex;
  const size_t grain = grain_for(texts.size(), texts.bytes.size());
  context.for_ranges(texts.size(), grain, [&](size_t begin, size_t end) {
    decltype(narrow_) narrow{};
    decltype(wide_) wide;
    for (size_t i = begin; i < end; ++i) {
      encoding.for_characters(texts[i], [&](Character character) {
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

std::vector<Alphabet::Letter> Alphabet::letters() const {
  std::vector<Letter> letters;
  letters.reserve(kByteValues + wide_.size());
  for (Character byte = 0; byte < kByteValues; ++byte) letters.push_back({byte, narrow_[byte]});
  for (const auto& [character, symbol] : wide_) letters.push_back({character, symbol});
  std::ranges::sort(letters, {}, &Letter::character);
  return letters;
}

}  // namespace pgk
