#include "linkage/table.h"

#include <charconv>

#include "runtime/keys.h"
#include "text/fold.h"

namespace pgk::linkage {

void Table::validate() const {
  texts.validate();
  sources.validate();
  require(texts.width == 0 && field_count > 0 && texts.size() % field_count == 0, "ragged rows");
  require(sources.size() == 0 || sources.size() == size(), "rows and sources differ in number");
}

size_t Folder::append_value(Bytes text, ByteVector& out) {
  pacer_.spend(text.size() + 1);
  folded_.resize(text.size());
  if (const std::optional<size_t> size = fold_plain(text, folded_.data())) {
    folded_.resize(*size);
  } else {
    fold(text, folded_, pacer_);
  }
  const size_t spaces = std::erase(folded_, ' ');
  if (folded_.size() <= kComparedBytes) {
    out.insert(out.end(), folded_.begin(), folded_.end());
    return folded_.empty() ? 0 : spaces + 1;
  }
  size_t end = kComparedBytes;
  while (end > 0 && std::countl_one(folded_[end]) == 1) --end;  // within a character
  std::array<char, 16> digits{};
  const uint64_t hash = XXH3_64bits(folded_.data(), folded_.size());
  out.insert(out.end(), folded_.data(), folded_.data() + end);
  out.insert(out.end(), digits.data(), std::to_chars(digits.begin(), digits.end(), hash, 16).ptr);
  return spaces + 1;
}

OwnedColumn write_column(Context& context, size_t rows, size_t width, size_t grain,
                         const WriteRows& write) {
  Buffer<Slice> slices(context.memory, rows * width);
  std::vector<ByteVector> parts;
  for (size_t row = 0; row < rows; row += grain) parts.emplace_back(&context.memory);
  context.for_ranges(rows, grain, [&](size_t begin, size_t end) {
    write(Range::of(begin, end), parts[begin / grain], &slices[begin * width]);
    parts[begin / grain].shrink_to_fit();
  });

  std::vector<size_t> starts{0};
  for (const ByteVector& part : parts) starts.push_back(starts.back() + part.size());
  if (starts.back() > UINT32_MAX || slices.size() > kMaxEntries) {
    throw Error(sqlstate::kLimitExceeded, "the rows are too large to be compared at once", {},
                "Use PARTITION BY, or fewer fields.");
  }
  context.for_ranges(rows, grain, [&](size_t begin, size_t end) {
    for (Slice& slice : slices.subspan(begin * width, (end - begin) * width))
      slice.offset += starts[begin / grain];
  });
  return {concatenate<uint8_t>(context, std::move(parts)), std::move(slices)};
}

OwnedColumn values_of(Context& context, const Table& table) {
  const size_t width = table.field_count;
  return write_column(context, table.size(), width, table.grain(),
                      [&](Range rows, ByteVector& bytes, Slice* slices) {
                        Pacer pacer([&] { context.check(); });
                        Folder folder(pacer);
                        for (size_t i = rows.begin * width; i < rows.end * width; ++i) {
                          const size_t start = bytes.size();
                          folder.append_value(table.texts[i], bytes);
                          *slices++ = Slice(start, bytes.size() - start);
                        }
                      });
}

}  // namespace pgk::linkage
