#include "postgres/functions/duplicates.h"

namespace pgk::postgres {
namespace {

// Calls use(width), with a constant for common widths so that copying a value is one move.
template <class Use>
void with_width(size_t width, const Use& use) {
  if (width == 1) return use(std::integral_constant<size_t, 1>());
  if (width == 3) return use(std::integral_constant<size_t, 3>());
  if (width == 4) return use(std::integral_constant<size_t, 4>());
  if (width == 8) return use(std::integral_constant<size_t, 8>());
  use(width);
}

template <class Use>
void for_survivors(std::span<const uint64_t> words, size_t begin, size_t end, const Use& use) {
  for (size_t word = begin / 64; word * 64 < end; ++word) {
    for (uint64_t bits = ~words[word]; bits != 0; bits &= bits - 1) {
      const size_t i = word * 64 + std::countr_zero(bits);
      if (i < end) use(i);
    }
  }
}

// Fills by doubling, so that all but the first copies are long ones.
void repeat_bytes(Bytes pattern, std::span<std::byte> out) {
  if (std::ranges::all_of(pattern, [](uint8_t byte) { return byte == 0; })) {
    memset(out.data(), 0, out.size());
    return;
  }
  memcpy(out.data(), pattern.data(), pattern.size());
  for (size_t done = pattern.size(); done < out.size(); done *= 2) {
    memcpy(&out[done], out.data(), std::min(done, out.size() - done));
  }
}

}  // namespace

Duplicates::Duplicates(SqlCall& call, const Column& keys)
    : count_(keys.size()),
      piece_(round_up(ceil_div(kCopyPiece, std::max(keys.width, 1U)), 64)),
      words_(allocate<uint64_t>(ceil_div(count_, 64))),
      starts_(allocate_zeroed<size_t>(ceil_div(count_, piece_) + 1)) {
  call.run_into(dedup::Job{keys}, std::as_writable_bytes(words_));
  threads_ = call.threads();
  for (size_t piece = 0; piece + 1 < starts_.size(); ++piece) {
    CHECK_FOR_INTERRUPTS();
    const size_t size = std::min(piece_, count_ - piece * piece_);
    size_t duplicates = 0;
    for (const uint64_t word : words_.subspan(piece * piece_ / 64, ceil_div(size, 64)))
      duplicates += count_ones(word);
    starts_[piece + 1] = starts_[piece] + size - duplicates;
  }
}

void Duplicates::for_pieces(Callback<size_t, size_t> use) const {
  run_on_threads(threads_, starts_.size() - 1, [&](size_t piece) {
    use(piece * piece_, std::min(count_, (piece + 1) * piece_));
  });
}

void Duplicates::replace(Bytes values, Bytes fill, std::span<std::byte> out) const {
  for_pieces([&](size_t begin, size_t end) {
    with_width(values.size() / count_, [&, from = values.data(), to = out.data()](auto width) {
      repeat_bytes(fill, out.subspan(begin * width, (end - begin) * width));
      for_survivors(words_, begin, end,
                    [=](size_t i) { memcpy(to + i * width, from + i * width, width); });
    });
  });
}

void Duplicates::compact(Bytes values, std::span<std::byte> out) const {
  for_pieces([&](size_t begin, size_t end) {
    with_width(values.size() / count_, [&, from = values.data()](auto width) {
      std::byte* to = out.data() + starts_[begin / piece_] * width;
      for_survivors(words_, begin, end, [&](size_t i) {
        memcpy(to, from + i * width, width);
        to += width;
      });
    });
  });
}

}  // namespace pgk::postgres
