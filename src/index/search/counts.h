// A counter for each text of a stripe, in binary: digit d of all the counters is one plane of bits.
// So one instruction adds a bitmap to the counters of up to 512 texts.
#pragma once

#include <memory>
#include <vector>

#include "index/stripe.h"

namespace pgk::index {

// A bit for each text; not initialised. Some are kept from search to search, since fresh memory
// would cost a look-up more than its counting does.
class Plane {
 public:
  static constexpr size_t kWords = kPageBytes / sizeof(uint64_t);

  Plane();
  Plane(Plane&&) = default;
  ~Plane();

  uint64_t* data() const { return bits_->words.data(); }

 private:
  struct alignas(64) Bits {
    std::array<uint64_t, kWords> words;
  };
  static std::vector<std::unique_ptr<Bits>>& spare();

  std::unique_ptr<Bits> bits_;
};

using FourBitmaps = std::array<Plane, 4>;

class Counts {
 public:
  // Words that are worked on together. A range of words begins and ends at a multiple.
  static constexpr uint32_t kWordsAtOnce = 8;
  static constexpr int kNoCount = -1;

  // Zeros, for the texts of these words.
  Counts(uint32_t greatest, Range words);

  // Each bitmap begins with the first of those words.
  void add(const FourBitmaps& bitmaps);
  // Appends the texts whose count is from `least` to `most`, in order. Returns the greatest count
  // below `least` among them all, or kNoCount.
  int select(Range texts, int least, int most, std::vector<uint16_t>& selected) const;

 private:
  Range words_;
  std::vector<Plane> digits_;
};

}  // namespace pgk::index
