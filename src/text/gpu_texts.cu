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

Range texts_of(const Corpus& corpus, Range records) {
  return Range::of(records.begin * corpus.fields, records.end * corpus.fields);
}

Range symbols_of(const Corpus& corpus, Range records) {
  const Range texts = texts_of(corpus, records);
  return {corpus.texts[texts.begin].offset, corpus.texts[texts.end].offset};
}

__global__ void slice_planes(Records records, Range texts, Planes planes) {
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

DeviceRecords::DeviceRecords(Gpu& gpu, const Corpus& corpus, Range range) : range(range) {
  const Range texts = texts_of(corpus, range);
  view = {upload_part<Record>(gpu, corpus.records, range, records_),
          upload_part<Text>(gpu, corpus.texts, texts, texts_),
          upload_part<Symbol>(gpu, corpus.symbols, symbols_of(corpus, range), symbols_),
          upload_part<Signature>(gpu, corpus.signatures, range, signatures_),
          upload_part<Sketch>(gpu, corpus.sketches, texts, sketches_),
          corpus.fields};
}

size_t DeviceRecords::bytes(const Corpus& corpus, Range range) {
  return gpu_records_bytes(range.size(), corpus.fields, symbols_of(corpus, range).size());
}

DevicePlanes::DevicePlanes(Gpu& gpu, const Corpus& corpus, const DeviceRecords& records,
                           size_t alphabet_size) {
  const Range texts = texts_of(corpus, records.range);
  const Range symbols = symbols_of(corpus, records.range);
  const size_t stride = round_up(std::bit_width(alphabet_size), kPlaneGroup);
  const size_t first = size_t{symbols.begin} / 32 + texts.begin;
  words_ = gpu.allocate<uint32_t>((size_t{symbols.end} / 32 + texts.end - first) * stride);
  depths_ = gpu.allocate<uint8_t>(texts.size());
  view = {words_.data() - first * stride, depths_.data() - texts.begin, stride};
  gpu.compute(
      [&](cudaStream_t) { gpu.launch(slice_planes, texts.size(), records.view, texts, view); });
}

}  // namespace pgk::jaro_winkler
