#include "text/gpu_texts.cuh"

namespace pgk {
namespace {

// Uploads a range of the items in `all`, each of `width` elements. Returns where all[0] would be.
template <class T>
const T* upload_part(Gpu& gpu, std::span<T> all, Range range, DeviceArray<T>& part,
                     size_t width = 1) {
  if (all.empty()) return nullptr;
  part = gpu.upload(all.subspan(range.begin * width, range.size() * width));
  return part.data() - range.begin * width;
}

Range fields_of(const DistinctTexts& distinct, Range texts) {
  return Range::of(texts.begin * distinct.field_count, texts.end * distinct.field_count);
}

Range symbols_of(const DistinctTexts& distinct, Range texts) {
  const Range fields = fields_of(distinct, texts);
  return {distinct.fields[fields.begin].offset, distinct.fields[fields.end].offset};
}

__global__ void make_planes(TextsView texts, Range fields, Planes planes) {
  const size_t field = fields.begin + thread_index();
  if (field >= fields.end) return;
  const Symbols symbols = texts[field];
  if (symbols.size() > kMaxBitParallel) return;

  Symbol all = 0;
  for (const Symbol symbol : symbols) all |= symbol;
  planes.depths[field] = 32 - __clz(all);
  uint32_t* words = planes.of(texts, field);
  for (size_t begin = 0; begin < symbols.size(); begin += 32, words += planes.stride) {
    const Symbols part = symbols.subspan(begin, std::min<size_t>(32, symbols.size() - begin));
    for (size_t plane = 0; plane < planes.stride; ++plane) {
      uint32_t word = 0;
      for (size_t i = 0; i < part.size(); ++i) word |= (part[i] >> plane & 1) << i;
      words[plane] = word;
    }
  }
}

}  // namespace

DeviceTexts::DeviceTexts(Gpu& gpu, const DistinctTexts& distinct, Range range) : range(range) {
  const Range fields = fields_of(distinct, range);
  view = {
      upload_part<DistinctText>(gpu, distinct.texts, range, texts_),
      upload_part<Field>(gpu, distinct.fields, fields, fields_),
      upload_part<Symbol>(gpu, distinct.symbols, symbols_of(distinct, range), symbols_),
      upload_part<std::byte>(gpu, distinct.summaries, fields, summaries_, distinct.summary_size),
      distinct.field_count};
}

size_t DeviceTexts::bytes(const DistinctTexts& distinct, Range range) {
  return range.size() * sizeof(DistinctText) +
         fields_of(distinct, range).size() * (sizeof(Field) + distinct.summary_size) +
         symbols_of(distinct, range).size() * sizeof(Symbol);
}

size_t DevicePlanes::bytes_with_texts(const DistinctTexts& distinct, Range range) {
  return gpu_texts_bytes(range.size(), distinct.field_count, distinct.summary_size,
                         symbols_of(distinct, range).size());
}

DevicePlanes::DevicePlanes(Gpu& gpu, const DistinctTexts& distinct, const DeviceTexts& texts,
                           size_t alphabet_size) {
  const Range fields = fields_of(distinct, texts.range);
  const Range symbols = symbols_of(distinct, texts.range);
  const size_t stride = round_up(std::bit_width(alphabet_size), kPlaneGroup);
  const size_t first = size_t{symbols.begin} / 32 + fields.begin;
  words_ = gpu.allocate<uint32_t>((size_t{symbols.end} / 32 + fields.end - first) * stride);
  depths_ = gpu.allocate<uint8_t>(fields.size());
  view = {words_.data() - first * stride, depths_.data() - fields.begin, stride};
  gpu.compute(
      [&](cudaStream_t) { gpu.launch(make_planes, fields.size(), texts.view, fields, view); });
}

}  // namespace pgk
