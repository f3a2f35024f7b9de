#include "text/distinct_texts.h"

#include "runtime/first_table.h"
#include "runtime/parallel.h"

namespace pgk {
namespace {

// Entries are equal if their blocks and all their fields are.
struct EntryKeys {
  using Key = Entry;
  static constexpr bool kExact = false;

  ByteKeys texts;
  std::span<const Entry> entries;
  size_t field_count;

  Key key(size_t i) const { return entries[i]; }
  ByteKeys::Key field(Entry entry, size_t i) const {
    return texts.key(entry.position * field_count + i);
  }

  uint64_t hash(Entry entry, uint64_t seed) const {
    uint64_t hash = seed ^ scramble(entry.block);
    for (size_t i = 0; i < field_count; ++i) hash = ByteKeys::hash(field(entry, i), hash);
    return hash;
  }
  bool equal(Entry a, Entry b) const {
    for (size_t i = 0; i < field_count; ++i) {
      if (!ByteKeys::equal(field(a, i), field(b, i))) return false;
    }
    return a.block == b.block;
  }
};

struct Outline {
  uint32_t length = 0;
  uint32_t head = 0;
};

// For texts of four bytes or more.
bool is_ascii(Bytes text) {
  uint32_t all = 0;
  const auto add_word = [&](size_t at) {
    uint32_t word = 0;
    std::memcpy(&word, &text[at], sizeof word);
    all |= word;
  };
  for (size_t at = 0; at + sizeof all < text.size(); at += sizeof all) add_word(at);
  add_word(text.size() - sizeof all);
  return (all & 0x80808080) == 0;
}

Outline outline(Encoding encoding, Bytes text) {
  if (text.size() >= kHeadLength && text.size() <= kMaxLength && is_ascii(text)) {
    return {static_cast<uint32_t>(text.size()),
            uint32_t{text[0]} << 24 | text[1] << 16 | text[2] << 8 | text[3]};
  }
  Outline found;
  encoding.for_characters(text, [&](Character character) {
    if (found.length < kHeadLength) {
      const uint32_t byte = character < kByteValues ? character : scramble(character) >> 56;
      found.head |= byte << 8 * (kHeadLength - 1 - found.length);
    }
    ++found.length;
  });
  require(found.length <= kMaxLength, "text too long");
  return found;
}

}  // namespace

DistinctTexts::DistinctTexts(Context& context, const Side& side, Encoding encoding,
                             std::span<const Entry> entries, const Alphabet& alphabet, bool arrange,
                             std::span<const Speller> spellers)
    : entries(entries), field_count(side.field_count) {
  const EntryKeys keys{{side.texts}, entries, field_count};
  const size_t grain = grain_for(side.size(), side.texts.size_bytes());
  const auto is_spelt = [&](size_t field) {
    return !spellers.empty() && spellers[field] != nullptr;
  };
  const auto spell = [&](size_t field, Bytes text) {
    thread_local std::vector<Symbol> scratch;
    return spellers[field](encoding, text, scratch);
  };
  const auto outline_of = [&](size_t field, Bytes text) {
    Outline found = outline(encoding, text);
    if (is_spelt(field)) found.length = spell(field, text).size();
    return found;
  };

  if (arrange) {
    firsts_ = std::move(KeyIndex(context, keys, entries.size(), grain).firsts);
    next_ = Buffer<uint32_t>(context.memory, entries.size());
    context.for_ranges_in_order(entries.size(), kGrain, [&](size_t begin, size_t end) {
      for (size_t back = begin; back < end; ++back) {
        const uint32_t entry = entries.size() - 1 - back;
        if (firsts_[entry] != entry) next_[entry] = std::exchange(next_[firsts_[entry]], entry);
      }
    });
  }

  texts = parallel_select(
      context, entries.size(), grain, [&](size_t i) { return first_equal(i) == i; },
      [&](size_t i) {
        const ByteKeys::Key text = keys.field(entries[i], 0);
        const Outline found = outline_of(0, text.bytes);
        return DistinctText{entries[i].block, static_cast<uint16_t>(found.length),
                            static_cast<uint16_t>(arrange ? ByteKeys::hash(text, 0) : 0),
                            found.head, static_cast<uint32_t>(i)};
      });
  if (arrange) parallel_sort(context, texts, InTextOrder());

  // Fields hold their slices of the input until their offsets are known.
  fields = Buffer<Field>(context.memory, size() * field_count + 1);
  const Buffer<uint32_t> sizes(context.memory, size() * field_count);
  std::vector<size_t> starts(ceil_div(size(), grain) + 1);
  context.for_ranges(size(), grain, [&](size_t begin, size_t end) {
    size_t total = 0;
    for (size_t text = begin; text < end; ++text) {
      for (size_t field = 0; field < field_count; ++field) {
        const size_t from = position(texts[text].entry) * field_count + field;
        const uint32_t length =
            field == 0 ? texts[text].length : outline_of(field, side.texts[from]).length;
        fields[text * field_count + field] = {side.texts.slices[from].offset, length};
        sizes[text * field_count + field] = side.texts.slices[from].size;
        total += length;
      }
    }
    starts[begin / grain + 1] = total;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  require(starts.back() <= side.texts.bytes.size(), "overlapping fields");

  symbols = Buffer<Symbol>(context.memory, starts.back());
  fields.back().offset = symbols.size();
  context.for_ranges(size(), grain, [&](size_t begin, size_t end) {
    constexpr size_t kAhead = 16;
    const uint8_t* const bytes = side.texts.bytes.data();
    Symbol* next = symbols.data() + starts[begin / grain];
    for (size_t i = begin * field_count, field = 0; i < end * field_count;
         ++i, field = field + 1 == field_count ? 0 : field + 1) {
      if (i + kAhead < end * field_count) __builtin_prefetch(bytes + fields[i + kAhead].offset);
      const uint32_t from = std::exchange(fields[i].offset, next - symbols.data());
      if (sizes[i] == kNone) {
        fields[i].length = kNone;
      } else if (is_spelt(field)) {
        next = std::ranges::copy(spell(field, {bytes + from, sizes[i]}), next).out;
      } else if (sizes[i] == fields[i].length) {
        next = std::transform(bytes + from, bytes + from + sizes[i], next,
                              [&](uint8_t byte) { return alphabet[byte]; });
      } else {
        encoding.for_characters({bytes + from, sizes[i]},
                                [&](Character character) { *next++ = alphabet[character]; });
      }
    }
  });
}

}  // namespace pgk
