#include "text/gpu_texts.cuh"

namespace pgk::jaro_winkler {
namespace {

// Uploads all[range], if there is such an array. Returns where all[0] would be.
template <class T>
const T* upload_part(Gpu& gpu, std::span<T> all, Range range, DeviceArray<T>& part) {
  if (all.empty()) return nullptr;
  part = gpu.upload(all.subspan(range.begin, range.size()));
  return part.data() - range.begin;
}

Range texts_of(const DistinctTexts& distinct, Range records) {
  return Range::of(records.begin * distinct.field_count, records.end * distinct.field_count);
}

Range symbols_of(const DistinctTexts& distinct, Range records) {
  const Range texts = texts_of(distinct, records);
  return {distinct.texts[texts.begin].offset, distinct.texts[texts.end].offset};
}

__global__ void slice_planes(TextsView records, Range texts, Planes planes) {
  const size_t text = texts.begin + thread_index();
  if (text >= texts.end) return;
  const Symbols symbols = records[text];
  if (symbols.size() > kMaxBitParallel) return;

  Symbol all = 0;
  for (const Symbol symbol : symbols) all |= symbol;
  planes.depths[text] = 32 - __clz(all);
  uint32_t* words = planes.of(records, text);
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
  const Range texts = texts_of(distinct, range);
  view = {upload_part<DistinctText>(gpu, distinct.records, range, records_),
          upload_part<Field>(gpu, distinct.texts, texts, texts_),
          upload_part<Symbol>(gpu, distinct.symbols, symbols_of(distinct, range), symbols_),
          upload_part<Signature>(gpu, distinct.signatures, range, signatures_),
          upload_part<Sketch>(gpu, distinct.sketches, texts, sketches_),
          distinct.field_count};
}

size_t DeviceTexts::bytes(const DistinctTexts& distinct, Range range) {
  return gpu_texts_bytes(range.size(), distinct.field_count, symbols_of(distinct, range).size());
}

DevicePlanes::DevicePlanes(Gpu& gpu, const DistinctTexts& distinct, const DeviceTexts& records,
                           size_t alphabet_size) {
  const Range texts = texts_of(distinct, records.range);
  const Range symbols = symbols_of(distinct, records.range);
  const size_t stride = round_up(std::bit_width(alphabet_size), kPlaneGroup);
  const size_t first = size_t{symbols.begin} / 32 + texts.begin;
  words_ = gpu.allocate<uint32_t>((size_t{symbols.end} / 32 + texts.end - first) * stride);
  depths_ = gpu.allocate<uint8_t>(texts.size());
  view = {words_.data() - first * stride, depths_.data() - texts.begin, stride};
  gpu.compute(
      [&](cudaStream_t) { gpu.launch(slice_planes, texts.size(), records.view, texts, view); });
}

}  // namespace pgk::jaro_winkler
