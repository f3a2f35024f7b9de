// Each SIMD lane holds one column's positions, and a row's symbols are the same for all lanes, so
// neither matching nor counting what is out of order ever branches.
#include "measures/jaro_winkler/patch.h"

#include <cstring>

#include "measures/jaro_winkler/pattern.h"
#include "runtime/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "measures/jaro_winkler/patch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pgk::jaro_winkler::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kVectorBytes = 64;
constexpr size_t kMostLanes = kVectorBytes / sizeof(int16_t);

// Only these targets have a fused multiply-add.
using Length =
    std::conditional_t<HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_ARCH_ARM_A64,
                       FastDivisor, Divisor>;

template <class Kind>
HWY_INLINE Kind make_length(int count, double reciprocal) {
  if constexpr (std::is_same_v<Kind, FastDivisor>) {
    return {count, reciprocal};
  } else {
    return {count};
  }
}

template <class Lane>
using Tag = hn::CappedTag<Lane, kVectorBytes / sizeof(Lane)>;
template <class Lane>
constexpr int kLaneBits = 8 * sizeof(Lane);

// A column that is longer than 32 symbols takes several words of this kind.
using Word = int16_t;
// The most that the masks of such columns may take.
constexpr size_t kMostMaskBytes = kMiB / 2;
// Lanes take time by the square of the length, and a pair alone by the length, so they are quicker
// only up to so many words.
constexpr size_t most_words_for(size_t columns) { return columns * 3 / 2; }

// Columns, one in each lane.
template <class Lane>
struct Columns {
  uint32_t first;
  uint32_t count;
  int words;
  int longest_reach;
  const Lane* masks;  // [word][symbol][lane]
  alignas(kVectorBytes) int lengths[kMostLanes];
  alignas(kVectorBytes) double reciprocals[kMostLanes];
  alignas(kVectorBytes) Lane reaches[kMostLanes];
  alignas(kVectorBytes) Lane windows[kMostLanes];  // at the row's first symbol
};

template <class Lane>
struct LaneMatches {
  hn::Vec<Tag<Lane>> count;
  hn::Vec<Tag<Lane>> out_of_order;
};

template <class Lane>
HWY_INLINE hn::Vec<Tag<Lane>> count_bits(hn::Vec<Tag<Lane>> bits) {
  return hn::BitCast(Tag<Lane>(),
                     hn::PopulationCount(hn::BitCast(hn::RebindToUnsigned<Tag<Lane>>(), bits)));
}

// `match`, for columns of one word. `frees` has a vector for each of the row's symbols.
template <class Lane>
HWY_INLINE LaneMatches<Lane> match_in_one_word(const Columns<Lane>& group, Symbols text,
                                               Lane* frees) {
  const Tag<Lane> d;
  const size_t lanes = hn::Lanes(d);
  const int length = static_cast<int>(text.size());
  const int row_reach = reach(length, 0);
  const int end = std::min(length, kLaneBits<Lane> + std::max(row_reach, kLaneBits<Lane> / 2));
  const Lane* const masks = group.masks;

  const auto one = hn::Set(d, 1);
  // Steps for which the window still grows. It stops at 0, since a lane cannot count further.
  auto growth = hn::Max(hn::Load(d, group.reaches), hn::Set(d, row_reach));
  auto window =
      hn::Or(hn::Load(d, group.windows),
             hn::Set(d, Positions<std::make_unsigned_t<Lane>, 1>::below(row_reach + 1).words[0]));
  auto taken = hn::Zero(d);
  for (int j = 0; j < end; ++j) {
    const auto free = hn::AndNot(taken, hn::And(hn::Load(d, masks + text[j] * lanes), window));
    hn::Store(free, d, frees + j * lanes);
    taken = hn::OrAnd(taken, free, hn::Neg(free));
    const auto grows = hn::Min(growth, one);
    window = hn::Or(hn::Add(window, window), grows);
    growth = hn::Sub(growth, grows);
  }

  auto pending = taken;
  auto out_of_order = hn::Zero(d);
  for (int j = 0; j < end; ++j) {
    const auto unmatched = hn::Eq(hn::Load(d, frees + j * lanes), hn::Zero(d));
    const auto partner = hn::IfThenZeroElse(unmatched, hn::And(pending, hn::Neg(pending)));
    out_of_order = hn::Or(out_of_order, hn::AndNot(hn::Load(d, masks + text[j] * lanes), partner));
    pending = hn::Xor(pending, partner);
  }
  return {count_bits<Lane>(taken), count_bits<Lane>(out_of_order)};
}

// The same for any number of words, one word after another. A symbol takes the lowest free
// position, so what happens in a word depends only on the words before it: on which symbols those
// have left unmatched. And the nth matched symbol is within reach of the nth taken position, so
// both walks need only the symbols that reach into the word.
//
// `waits` has a vector for each of the row's symbols, and `takens` one for each word.
HWY_INLINE LaneMatches<Word> match_word_by_word(const Columns<Word>& group, Symbols text,
                                                size_t alphabet_size, Word* waits, Word* takens) {
  constexpr int kBits = kLaneBits<Word>;
  const Tag<Word> d;
  const size_t lanes = hn::Lanes(d);
  const auto zero = hn::Zero(d);
  const int length = static_cast<int>(text.size());
  const int row_reach = reach(length, 0);
  const int widest = std::max(group.longest_reach, row_reach);
  const auto reaches = hn::Max(hn::Load(d, group.reaches), hn::Set(d, row_reach));
  const auto first_symbol = [&](int word) { return std::max(word * kBits - widest, 0); };
  const auto end_symbol = [&](int word) { return std::min((word + 1) * kBits + widest, length); };

  // In this walk a symbol's bits are all set once it is matched.
  std::fill_n(waits, end_symbol(group.words - 1) * lanes, 0);
  LaneMatches<Word> matches{zero, zero};
  for (int word = 0; word < group.words; ++word) {
    const Word* const masks = group.masks + word * alphabet_size * lanes;
    // The window enters a word at its lowest bit. That may be some steps before the row starts.
    const auto slide = [&](hn::Vec<Tag<Word>> window, int j) {
      const int steps = std::min(std::abs(j - word * kBits), widest + 1);
      const auto distance = hn::Set(d, static_cast<Word>(steps - 1));
      return hn::Sub(hn::Add(window, window), hn::VecFromMask(d, hn::Gt(reaches, distance)));
    };
    auto window = zero;
    for (int j = std::max(word * kBits - widest, 1 - kBits); j < 0; ++j) window = slide(window, j);
    auto taken = zero;
    for (int j = first_symbol(word), end = end_symbol(word); j < end; ++j) {
      window = slide(window, j);
      const auto matched = hn::Load(d, waits + j * lanes);
      const auto reachable = hn::And(hn::Load(d, masks + text[j] * lanes), window);
      const auto free = hn::AndNot(taken, hn::AndNot(matched, reachable));
      taken = hn::OrAnd(taken, free, hn::Neg(free));
      hn::Store(hn::Or(matched, hn::VecFromMask(d, hn::Ne(free, zero))), d, waits + j * lanes);
    }
    hn::Store(taken, d, takens + word * lanes);
    matches.count = hn::Add(matches.count, count_bits<Word>(taken));
  }

  // In this one they are cleared once it has its partner.
  for (int word = 0; word < group.words; ++word) {
    const Word* const masks = group.masks + word * alphabet_size * lanes;
    auto pending = hn::Load(d, takens + word * lanes);
    auto out_of_order = zero;
    for (int j = first_symbol(word), end = end_symbol(word); j < end; ++j) {
      const auto waiting = hn::Load(d, waits + j * lanes);
      hn::Store(hn::IfThenElseZero(hn::Eq(pending, zero), waiting), d, waits + j * lanes);
      const auto rest = hn::And(pending, hn::Add(pending, waiting));
      const auto partner = hn::Xor(pending, rest);
      out_of_order =
          hn::Or(out_of_order, hn::AndNot(hn::Load(d, masks + text[j] * lanes), partner));
      pending = rest;
      if (j % 8 == 7 && hn::AllTrue(d, hn::Eq(pending, zero))) break;
    }
    matches.out_of_order = hn::Add(matches.out_of_order, count_bits<Word>(out_of_order));
  }
  return matches;
}

template <class Score>
class PatchScorer : Patch {
 public:
  PatchScorer(Context& context, const Patch& patch, Score* scores, size_t stride)
      : Patch(patch), context_(context), scores_(scores), stride_(stride) {
    size_t longest = 0;
    for (size_t row = 0; row < rows.size(); ++row)
      longest = std::max(longest, row_text(row).size());
    walk_ = {context.memory, (longest + kMostWords) * kVectorBytes};
  }

  void run() {
    const size_t fitting = std::max<size_t>(kMostMaskBytes / (alphabet_size * kVectorBytes), 4);
    const size_t most_words = std::min(fitting, most_words_for(hn::Lanes(Tag<Word>())));
    for (uint32_t column = columns.begin; column < columns.end; context_.check()) {
      const Range rest{column, columns.end};
      uint32_t taken = score_in_lanes<int16_t, false>(rest, 1);
      if (taken == 0) taken = score_in_lanes<int32_t, false>(rest, 1);
      if (taken == 0) taken = score_in_lanes<Word, true>(rest, most_words);
      if (taken == 0) taken = score_alone(column);
      column += taken;
    }
  }

 private:
  static constexpr size_t kMostWords = most_words_for(kMostLanes);

  // Scores the first columns that fit so many words, unless the next way would be quicker.
  template <class Lane, bool IsLong>
  uint32_t score_in_lanes(Range rest, size_t most_words) {
    using Bits = std::make_unsigned_t<Lane>;
    const size_t lanes = hn::Lanes(Tag<Lane>());
    const size_t most = std::min<size_t>(lanes, rest.size());
    uint32_t count = 0;
    size_t words = 1;
    for (; count < most; ++count) {
      const size_t needed = ceil_div(column_text(rest.begin + count).size(), kLaneBits<Lane>);
      if (needed > most_words) break;
      words = std::max(words, needed);
    }
    if (IsLong ? words > most_words_for(count) : count < most && 2 * count < lanes) return 0;

    if (masks_.size() < words * alphabet_size * kVectorBytes)
      masks_ = {context_.memory, words * alphabet_size * kVectorBytes};
    Lane* const masks = reinterpret_cast<Lane*>(masks_.data());
    const auto for_masks = [&](const auto& use) {
      for (uint32_t lane = 0; lane < count; ++lane) {
        const Symbols text = column_text(rest.begin + lane);
        for (size_t i = 0; i < text.size(); ++i) {
          const size_t word = IsLong ? i / kLaneBits<Lane> : 0;
          use(masks[(word * alphabet_size + text[i]) * lanes + lane], i % kLaneBits<Lane>);
        }
      }
    };
    for_masks([](Lane& mask, size_t bit) { mask |= Bits{1} << bit; });
    Columns<Lane> group{
        .first = rest.begin, .count = count, .words = static_cast<int>(words), .masks = masks};
    for (uint32_t lane = 0; lane < count; ++lane) {
      group.lengths[lane] = static_cast<int>(column_text(rest.begin + lane).size());
      group.reciprocals[lane] = FastDivisor{group.lengths[lane]}.reciprocal;
      group.reaches[lane] = reach(group.lengths[lane], 0);
      group.windows[lane] = Positions<Bits, 1>::below(group.reaches[lane] + 1).words[0];
      group.longest_reach = std::max<int>(group.longest_reach, group.reaches[lane]);
    }
    for (size_t row = 0; row < rows.size(); ++row) score_row<Lane, IsLong>(group, row);
    for_masks([](Lane& mask, size_t /*bit*/) { mask = 0; });
    return count;
  }

  template <class Lane, bool IsLong>
  HWY_INLINE void score_row(const Columns<Lane>& group, size_t row) {
    const Tag<Lane> d;
    const size_t lanes = hn::Lanes(d);
    const Symbols text = row_text(row);
    const int length = static_cast<int>(text.size());
    if (text.size() > kMaxBitParallel) context_.check();

    Lane* const walk = reinterpret_cast<Lane*>(walk_.data());
    // An implicit constructor would not be compiled for this target, which fails on arm64.
    LaneMatches<Lane> matches{hn::Zero(d), hn::Zero(d)};
    if constexpr (IsLong) {
      matches = match_word_by_word(group, text, alphabet_size, walk + kMostWords * lanes, walk);
    } else {
      matches = match_in_one_word(group, text, walk);
    }
    auto in_place = hn::Zero(d);
    for (int j = 0; j < std::min(length, kMaxPrefix); ++j) {
      in_place =
          hn::OrAnd(in_place, hn::Load(d, group.masks + text[j] * lanes), hn::Set(d, 1 << j));
    }
    const auto prefix = hn::AndNot(hn::Add(in_place, hn::Set(d, 1)), in_place);

    alignas(kVectorBytes) Lane counts[3][kMostLanes];
    hn::Store(matches.count, d, counts[0]);
    hn::Store(matches.out_of_order, d, counts[1]);
    hn::Store(count_bits<Lane>(prefix), d, counts[2]);
    const Formula options = formula;
    const Length row_length{length};
    // Whole vectors are faster than a loop's remainder, so all lanes are scored.
    alignas(kVectorBytes) Score found[kMostLanes];
    for (size_t lane = 0; lane < lanes; ++lane) {
      const Length column_length =
          make_length<Length>(group.lengths[lane], group.reciprocals[lane]);
      found[lane] =
          static_cast<Score>(score_by(options, row_length, column_length, Divisor{counts[0][lane]},
                                      counts[1][lane], counts[2][lane]));
    }
    Score* const out = scores_ + row * stride_ + (group.first - columns.begin);
    if (group.count == lanes) {
      std::memcpy(out, found, lanes * sizeof(Score));
    } else {
      std::copy_n(found, group.count, out);
    }
  }

  uint32_t score_alone(uint32_t column) {
    if (!pattern_) pattern_ = std::make_unique<Pattern>(context_.memory, alphabet_size);
    pattern_->assign(column_text(column));
    for (size_t row = 0; row < rows.size(); ++row) {
      const Symbols text = row_text(row);
      if (text.size() > kMaxBitParallel) context_.check();
      scores_[row * stride_ + column - columns.begin] =
          static_cast<Score>(pattern_->score(formula, text, 0));
    }
    return 1;
  }

  Context& context_;
  Score* const scores_;
  const size_t stride_;
  Buffer<std::byte> masks_;
  Buffer<std::byte> walk_;  // what the first walk over a row leaves for the second
  std::unique_ptr<Pattern> pattern_;
};

void score_floats(Context& context, const Patch& patch, float* scores, size_t stride) {
  PatchScorer(context, patch, scores, stride).run();
}

void score_doubles(Context& context, const Patch& patch, double* scores, size_t stride) {
  PatchScorer(context, patch, scores, stride).run();
}

}  // namespace pgk::jaro_winkler::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::jaro_winkler {

void score_patch(Context& context, const Patch& patch, float* scores, size_t stride) {
  PGK_FOR_THIS_PROCESSOR(score_floats)(context, patch, scores, stride);
}

void score_patch(Context& context, const Patch& patch, double* scores, size_t stride) {
  PGK_FOR_THIS_PROCESSOR(score_doubles)(context, patch, scores, stride);
}

}  // namespace pgk::jaro_winkler
#endif
