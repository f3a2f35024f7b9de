#include "index/search/counts.h"

#include "runtime/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/search/counts.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pgk::index::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Signed, so that a lane can also hold a count, or kNoCount.
using WordTag = hn::CappedTag<int64_t, Counts::kWordsAtOnce>;
using Words = hn::Vec<WordTag>;

HWY_INLINE Words load(const Plane& plane, size_t word) {
  return hn::Load(WordTag(), reinterpret_cast<const int64_t*>(plane.data() + word));
}

HWY_INLINE void store(Words words, const Plane& plane, size_t word) {
  hn::Store(words, WordTag(), reinterpret_cast<int64_t*>(plane.data() + word));
}

HWY_INLINE Words majority(Words a, Words b, Words c) {
  return hn::Or(hn::And(a, b), hn::And(c, hn::Or(a, b)));
}

// Adds two planes to a digit, and returns what carries over. Not by std::exchange, which is built
// for another target, and so passes a vector in another way unless it is inlined.
HWY_INLINE Words add_to_digit(Words& digit, Words a, Words b) {
  const Words carry = majority(digit, a, b);
  digit = hn::Xor(digit, hn::Xor(a, b));
  return carry;
}

void add_bitmaps(std::span<const Plane> digits, Range words, const FourBitmaps& bitmaps) {
  for (size_t word = words.begin; word < words.end; word += hn::Lanes(WordTag())) {
    const size_t from = word - words.begin;
    Words ones = load(digits[0], word);
    Words twos = load(digits[1], word);
    const Words first = add_to_digit(ones, load(bitmaps[0], from), load(bitmaps[1], from));
    const Words second = add_to_digit(ones, load(bitmaps[2], from), load(bitmaps[3], from));
    Words carry = add_to_digit(twos, first, second);
    store(ones, digits[0], word);
    store(twos, digits[1], word);
    for (const Plane& plane : digits.subspan(2)) {
      const Words digit = load(plane, word);
      store(hn::Xor(digit, carry), plane, word);
      carry = hn::And(digit, carry);
    }
  }
}

// The bits of a vector, from that word on, that stand for these texts.
HWY_INLINE Words bits_within(Range texts, size_t word) {
  const WordTag d;
  if (texts.begin <= 64 * word && 64 * (word + hn::Lanes(d)) <= texts.end) return hn::Set(d, -1);
  HWY_ALIGN int64_t lanes[Counts::kWordsAtOnce];
  for (size_t i = 0; i < hn::Lanes(d); ++i) {
    const auto before = [&](uint32_t text) {
      return Positions<uint64_t, 1>::below(static_cast<int>(text - 64 * (word + i))).words[0];
    };
    lanes[i] = static_cast<int64_t>(before(texts.end) & ~before(texts.begin));
  }
  return hn::Load(d, lanes);
}

int select_texts(std::span<const Plane> digits, Range texts, int least, int most,
                 std::vector<uint16_t>& selected) {
  const WordTag d;
  const size_t lanes = hn::Lanes(d);
  const Words zero = hn::Zero(d);
  const Words none = hn::Set(d, Counts::kNoCount);
  Words greatest = none;
  for (size_t word = texts.begin / 64 / lanes * lanes; 64 * word < texts.end; word += lanes) {
    // From the lowest digit up, a count is at least n so far if its digit is greater than n's, or
    // if they are equal and it was before.
    Words reaches = hn::Set(d, -1);
    Words exceeds = zero;
    for (size_t i = 0; i < digits.size(); ++i) {
      const Words digit = load(digits[i], word);
      reaches = majority(reaches, digit, hn::Set(d, (least >> i & 1) - 1));
      exceeds = majority(exceeds, digit, hn::Set(d, (most >> i & 1) - 1));
    }
    const Words within = bits_within(texts, word);

    // From the highest digit down, each lane keeps its texts that have a 1, if any has.
    Words leaders = hn::AndNot(reaches, within);
    Words count = hn::IfThenElse(hn::Eq(leaders, zero), none, zero);
    for (size_t i = digits.size(); i-- > 0;) {
      const Words ahead = hn::And(leaders, load(digits[i], word));
      const auto is_tied = hn::Eq(ahead, zero);
      leaders = hn::IfThenElse(is_tied, leaders, ahead);
      count = hn::Or(count, hn::IfThenZeroElse(is_tied, hn::Set(d, int64_t{1} << i)));
    }
    greatest = hn::Max(greatest, count);

    const Words chosen = hn::AndNot(exceeds, hn::And(reaches, within));
    if (hn::AllTrue(d, hn::Eq(chosen, zero))) continue;
    HWY_ALIGN int64_t words[Counts::kWordsAtOnce];
    hn::Store(chosen, d, words);
    for (size_t i = 0; i < lanes; ++i) {
      for (auto bits = static_cast<uint64_t>(words[i]); bits != 0; bits &= bits - 1)
        selected.push_back(64 * (word + i) + std::countr_zero(bits));
    }
  }
  return static_cast<int>(hn::GetLane(hn::MaxOfLanes(d, greatest)));
}

}  // namespace pgk::index::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::index {
namespace {

// Enough for a look-up in ten million names.
constexpr size_t kSparePlanes = 512;

static_assert(Plane::kWords % Counts::kWordsAtOnce == 0 && 64 * Plane::kWords <= UINT16_MAX);

}  // namespace

std::vector<std::unique_ptr<Plane::Bits>>& Plane::spare() {
  static std::vector<std::unique_ptr<Bits>> kept;
  return kept;
}

Plane::Plane() {
  spare().reserve(kSparePlanes);  // so that the destructor cannot fail
  if (spare().empty()) {
    bits_ = std::make_unique_for_overwrite<Bits>();
  } else {
    bits_ = std::move(spare().back());
    spare().pop_back();
  }
}

Plane::~Plane() {
  if (bits_ != nullptr && spare().size() < kSparePlanes) spare().push_back(std::move(bits_));
}

Counts::Counts(uint32_t greatest, Range words)
    : words_(words), digits_(std::bit_width(greatest | 3)) {
  for (const Plane& digit : digits_) std::fill_n(digit.data() + words.begin, words.size(), 0);
}

void Counts::add(const FourBitmaps& bitmaps) {
  PGK_FOR_THIS_PROCESSOR(add_bitmaps)(digits_, words_, bitmaps);
}

int Counts::select(Range texts, int least, int most, std::vector<uint16_t>& selected) const {
  return PGK_FOR_THIS_PROCESSOR(select_texts)(digits_, texts, least, most, selected);
}

}  // namespace pgk::index
#endif
