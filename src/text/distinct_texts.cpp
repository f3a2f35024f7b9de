#include "text/distinct_texts.h"

#include "runtime/fetch_ahead.h"
#include "runtime/first_table.h"
#include "runtime/parallel.h"

namespace pgk {
namespace {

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

TextStart start_of(Encoding encoding, Bytes text) {
  if (text.size() >= kHeadLength && text.size() <= kMaxLength && is_ascii(text)) {
    return {static_cast<uint32_t>(text.size()),
            uint32_t{text[0]} << 24 | text[1] << 16 | text[2] << 8 | text[3]};
  }
  const TextStart found = read_start(encoding, text);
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
  const auto spelt_start_of = [&](size_t field, Bytes text) {
    TextStart found = start_of(encoding, text);
    if (is_spelt(field)) found.length = spell(field, text).size();
    return found;
  };

  if (arrange) {
    firsts = std::move(KeyIndex(context, keys, entries.size(), grain).firsts);
    nexts = Buffer<uint32_t>(context.memory, entries.size());
    context.for_ranges_in_order(entries.size(), kGrain, [&](size_t begin, size_t end) {
      for (size_t back = begin; back < end; ++back) {
        const uint32_t entry = entries.size() - 1 - back;
        if (firsts[entry] != entry) nexts[entry] = std::exchange(nexts[firsts[entry]], entry);
      }
    });
  }

  texts = parallel_select(
      context, entries.size(), grain, [&](size_t i) { return first_equal(i) == i; },
      [&](size_t i) {
        const ByteKeys::Key text = keys.field(entries[i], 0);
        const TextStart found = spelt_start_of(0, text.bytes);
        return DistinctText{entries[i].block, static_cast<uint16_t>(found.length),
                            hash_end(text.bytes), found.head, static_cast<uint32_t>(i)};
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
            field == 0 ? texts[text].length : spelt_start_of(field, side.texts[from]).length;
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
      if (i + kAhead < end * field_count) fetch_ahead(bytes + fields[i + kAhead].offset);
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

DistinctTexts::DistinctTexts(Context& context, const DistinctTexts& all,
                             std::span<const uint32_t> order)
    : entries(all.entries),
      field_count(all.field_count),
      texts(context.memory, order.size()),
      fields(context.memory, order.size() * field_count + 1),
      summaries(context.memory, order.size() * field_count * all.summary_size),
      summary_size(all.summary_size) {
  constexpr size_t kAhead = 16;
  const size_t grain = grain_for(all.size(), all.symbols.size_bytes());
  const size_t summary_bytes = field_count * summary_size;
  std::vector<size_t> starts(ceil_div(size(), grain) + 1);
  context.for_ranges(size(), grain, [&](size_t begin, size_t end) {
    size_t total = 0;
    for (size_t text = begin; text < end; ++text) {
      texts[text] = all.texts[order[text]];
      std::copy_n(&all.summaries[order[text] * summary_bytes], summary_bytes,
                  &summaries[text * summary_bytes]);
      for (size_t i = 0; i < field_count; ++i) {
        fields[text * field_count + i] = all.fields[order[text] * field_count + i];
        total += all.view()[order[text] * field_count + i].size();
      }
    }
    starts[begin / grain + 1] = total;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  symbols = Buffer<Symbol>(context.memory, starts.back());
  fields.back().offset = symbols.size();
  context.for_ranges(size(), grain, [&](size_t begin, size_t end) {
    Symbol* next = symbols.data() + starts[begin / grain];
    for (size_t i = begin * field_count; i < end * field_count; ++i) {
      if (i + kAhead < end * field_count)
        fetch_ahead(all.symbols.data() + fields[i + kAhead].offset);
      const uint32_t from = std::exchange(fields[i].offset, next - symbols.data());
      if (fields[i].length != kNone)
        next = std::copy_n(all.symbols.data() + from, fields[i].length, next);
    }
  });
}

}  // namespace pgk
