#include "measures/record/lists/values.h"

#include "runtime/parallel.h"

namespace pgk::record::lists {

Values::Values(Context& context, const TextsView& records, Range part, size_t field)
    : keys_{{}, records, part.begin, field},
      index_(context, keys_, part.size(),
             grain_for(part.size(), sizeof(Symbol) *
                                        (records.fields[part.end * records.field_count].offset -
                                         records.fields[part.begin * records.field_count].offset) /
                                        records.field_count)) {
  const std::span<uint32_t> numbers = index_.firsts;
  firsts_ = parallel_select(
      context, part.size(), kGrain,
      [&](size_t i) { return numbers[i] == i && !records.is_null(keys_.place(i)); },
      [](size_t i) { return static_cast<uint32_t>(i); });
  // For each first record, one more than its value.
  const Buffer<uint32_t> by_first(context.memory, part.size());
  context.for_ranges(size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t value = begin; value < end; ++value) by_first[firsts_[value]] = value + 1;
  });
  context.for_ranges(part.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) numbers[i] = by_first[numbers[i]] - 1;
  });
}

uint32_t Values::find(Symbols text) const {
  const uint32_t first = index_.table().find(Keys::key_of(text, false));
  return first == kNone ? kNone : index_.firsts[first];
}

DistinctTexts Values::texts(Context& context, std::span<const uint32_t> values) const {
  DistinctTexts made({}, 1);
  made.texts = parallel_map(context, values.size(), [&](size_t i) {
    const Symbols text = (*this)[values[i]];
    uint32_t head = 0;
    for (size_t at = 0; at < kHeadLength; ++at)
      head = head << 8 | (at < text.size() ? text[at] % kByteValues : 0);
    return DistinctText{0, static_cast<uint16_t>(text.size()), 0, head, values[i]};
  });
  parallel_sort(context, made.texts, InTextOrder());

  made.fields = {context.memory, values.size() + 1};
  uint32_t total = 0;
  context.for_ranges_in_order(values.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; total += made.texts[i++].length)
      made.fields[i] = {total, made.texts[i].length};
  });
  made.fields.back().offset = total;
  made.symbols = {context.memory, total};
  context.for_ranges(values.size(), grain_for(values.size(), total), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i)
      std::ranges::copy((*this)[made.texts[i].entry], made.symbols.data() + made.fields[i].offset);
  });
  return made;
}

ListedValues::ListedValues(Context& context, const DistinctTexts& targets, size_t field)
    : Values(context, targets.view(), Range::of(0, targets.size()), field),
      starts(context.memory, size() + 1),
      targets(context.memory, targets.size()) {}

// Each start is first its list's end, and moves down as the list is filled from the back.
void ListedValues::fill_lists(Context& context) {
  const size_t count = targets.size();
  context.for_ranges_in_order(count, kGrain, [&](size_t begin, size_t end) {
    for (uint32_t target = begin; target < end; ++target) {
      if (of(target) != kNone) ++starts[of(target)];
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  context.for_ranges_in_order(count, kGrain, [&](size_t begin, size_t end) {
    for (uint32_t target = count - begin; target-- > count - end;) {
      if (of(target) != kNone) targets[--starts[of(target)]] = target;
    }
  });
}

}  // namespace pgk::record::lists
