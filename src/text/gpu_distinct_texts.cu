#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "runtime/cub.cuh"
#include "runtime/first_table.h"
#include "text/gpu_distinct_texts.cuh"

namespace pgk {
namespace {

using Letter = Alphabet::Letter;

__global__ void insert_entries(FirstTable<EntryKeys> table, uint32_t* slots) {
  const size_t entry = thread_index();
  if (entry < table.keys.entries.size())
    slots[entry] = table.insert(entry, table.hash_at(entry)).slot;
}

__global__ void read_firsts(FirstTable<EntryKeys> table, uint32_t* slots_then_firsts) {
  const size_t entry = thread_index();
  if (entry < table.keys.entries.size())
    slots_then_firsts[entry] = table.first_in(slots_then_firsts[entry]);
}

__global__ void describe_entries(EntryKeys keys, Encoding encoding, DistinctText* texts) {
  const size_t entry = thread_index();
  if (entry >= keys.entries.size()) return;
  const Bytes text = keys.field(keys.entries[entry], 0).bytes;
  const TextStart start = read_start(encoding, text);
  texts[entry] = {keys.entries[entry].block, static_cast<uint16_t>(start.length), hash_end(text),
                  start.head, static_cast<uint32_t>(entry)};
}

// Puts equal entries side by side, the first in front.
struct InTextAndEntryOrder {
  const uint32_t* firsts;

  __device__ bool operator()(const DistinctText& a, const DistinctText& b) const {
    if (InTextOrder::key(a) != InTextOrder::key(b)) return InTextOrder()(a, b);
    // The sort may compare the padding of its last block, which copies a real text.
    return firsts[a.entry] != firsts[b.entry] ? firsts[a.entry] < firsts[b.entry]
                                              : a.entry < b.entry;
  }
};

struct IsFirst {
  const uint32_t* firsts;

  __device__ bool operator()(const DistinctText& text) const {
    return firsts[text.entry] == text.entry;
  }
};

__global__ void link_equals(std::span<const DistinctText> sorted, IsFirst is_first,
                            uint32_t* nexts) {
  const size_t i = thread_index();
  if (i >= sorted.size()) return;
  nexts[sorted[i].entry] =
      i + 1 < sorted.size() && !is_first(sorted[i + 1]) ? sorted[i + 1].entry : 0;
}

// The distinct texts' fields, as they were handed in.
struct GivenFields {
  EntryKeys keys;
  std::span<const DistinctText> texts;

  __host__ __device__ size_t size() const { return texts.size() * keys.field_count; }
  __device__ ByteKeys::Key operator[](size_t field) const {
    return keys.field(keys.entries[texts[field / keys.field_count].entry],
                      field % keys.field_count);
  }
};

// And 0 after the last.
__global__ void count_characters(GivenFields given, Encoding encoding, uint32_t* lengths) {
  const size_t field = thread_index();
  if (field > given.size()) return;
  lengths[field] = field < given.size() ? read_start(encoding, given[field].bytes).length : 0;
}

__device__ Symbol symbol_of(std::span<const Letter> letters, Character character) {
  if (character < kByteValues) return letters[character].symbol;
  size_t low = 0;
  for (size_t high = letters.size(); low + 1 < high;) {
    const size_t middle = (low + high) / 2;
    (letters[middle].character <= character ? low : high) = middle;
  }
  return letters[low].character == character ? letters[low].symbol : 0;
}

__global__ void encode_fields(GivenFields given, Encoding encoding, std::span<const Letter> letters,
                              const uint32_t* offsets, Field* fields, Symbol* symbols) {
  const size_t field = thread_index();
  if (field > given.size()) return;
  const bool has_text = field < given.size() && !given[field].is_null;
  fields[field] = {offsets[field], has_text ? offsets[field + 1] - offsets[field] : kNone};
  if (!has_text) return;
  Symbol* next = symbols + offsets[field];
  encoding.for_characters(given[field].bytes,
                          [&](Character character) { *next++ = symbol_of(letters, character); });
}

}  // namespace

DeviceDistinctTexts::DeviceDistinctTexts(Gpu& gpu, const Side& side, Encoding encoding,
                                         std::span<const Entry> entries, const Alphabet& alphabet)
    : gpu_(gpu), entries_(entries), field_count_(side.field_count) {
  const DeviceColumn column = gpu.upload(side.texts);
  const auto listed = gpu.upload(entries);
  const auto widths = gpu.upload(encoding.widths);
  const EntryKeys keys{{column.view()}, listed, field_count_};
  find_firsts(keys);
  sort(keys, {widths});
  encode(keys, {widths}, alphabet);
}

size_t DeviceDistinctTexts::bytes(const Side& side, size_t entries, const Alphabet& alphabet) {
  // The table, the sort's scratch and the selection's output come one after another, and none is
  // larger than the texts.
  const size_t each = sizeof(Entry) + 2 * sizeof(uint32_t) + 2 * sizeof(DistinctText) +
                      side.field_count * (sizeof(Field) + sizeof(uint32_t));
  return side.texts.size_bytes() + side.texts.bytes.size() * sizeof(Symbol) + entries * (each + 1) +
         alphabet.size() * sizeof(Letter) + kMiB;
}

void DeviceDistinctTexts::find_firsts(const EntryKeys& keys) {
  firsts_ = gpu_.allocate<uint32_t>(entries_.size());
  const auto slots = gpu_.allocate<uint64_t>(slots_for(entries_.size()));
  const FirstTable<EntryKeys> table{keys, slots};
  gpu_.compute([&](cudaStream_t) {
    gpu_.fill(slots.view(), 0);
    gpu_.launch(insert_entries, entries_.size(), table, firsts_.data());
    gpu_.launch(read_firsts, entries_.size(), table, firsts_.data());
  });
}

void DeviceDistinctTexts::sort(const EntryKeys& keys, Encoding encoding) {
  const int count = static_cast<int>(entries_.size());
  sorted_ = gpu_.allocate<DistinctText>(count);
  nexts_ = gpu_.allocate<uint32_t>(count);
  gpu_.compute(
      [&](cudaStream_t) { gpu_.launch(describe_entries, count, keys, encoding, sorted_.data()); });
  run_cub(gpu_, [&](void* scratch, size_t& bytes, cudaStream_t stream) {
    return cub::DeviceMergeSort::SortKeys(scratch, bytes, sorted_.data(), count,
                                          InTextAndEntryOrder{firsts_.data()}, stream);
  });
  const IsFirst is_first{firsts_.data()};
  gpu_.compute([&](cudaStream_t) {
    gpu_.launch(link_equals, count, sorted_.view(), is_first, nexts_.data());
  });
  const auto distinct = gpu_.allocate<int>(1);
  const auto selected = gpu_.allocate<DistinctText>(count);
  run_cub(gpu_, [&](void* scratch, size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSelect::If(scratch, bytes, sorted_.data(), selected.data(), distinct.data(),
                                 count, is_first, stream);
  });
  sorted_ = selected;
  texts_ = sorted_.first(gpu_.read(distinct.data()));
}

void DeviceDistinctTexts::encode(const EntryKeys& keys, Encoding encoding,
                                 const Alphabet& alphabet) {
  const GivenFields given{keys, texts_};
  const auto offsets = gpu_.allocate<uint32_t>(given.size() + 1);
  {
    // Gone before the fields, which are larger, take their room.
    const auto lengths = gpu_.allocate<uint32_t>(offsets.size());
    gpu_.compute([&](cudaStream_t) {
      gpu_.launch(count_characters, lengths.size(), given, encoding, lengths.data());
    });
    run_cub(gpu_, [&](void* scratch, size_t& bytes, cudaStream_t stream) {
      return cub::DeviceScan::ExclusiveSum(scratch, bytes, lengths.data(), offsets.data(),
                                           static_cast<int>(offsets.size()), stream);
    });
  }

  const std::vector<Letter> on_host = alphabet.letters();
  const auto letters = gpu_.upload(std::span(on_host));
  fields_ = gpu_.allocate<Field>(offsets.size());
  symbols_ = gpu_.allocate<Symbol>(gpu_.read(&offsets[given.size()]));
  gpu_.compute([&](cudaStream_t) {
    gpu_.launch(encode_fields, fields_.size(), given, encoding, letters.view(), offsets.data(),
                fields_.data(), symbols_.data());
  });
}

DistinctTexts DeviceDistinctTexts::download() const {
  DistinctTexts distinct(entries_, field_count_);
  distinct.texts = download_all(gpu_, texts_);
  distinct.fields = download_all(gpu_, fields_.view());
  distinct.symbols = download_all(gpu_, symbols_.view());
  distinct.firsts = download_all(gpu_, firsts_.view());
  distinct.nexts = download_all(gpu_, nexts_.view());
  return distinct;
}

}  // namespace pgk
