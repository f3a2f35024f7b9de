// Finds the values that occurred before. The result has one bit a value, set for duplicates, in
// words of uint64_t; what becomes of a duplicate is the caller's business.
#pragma once

#include "runtime/job.h"
#include "runtime/keys.h"

namespace pgk::dedup {

struct Job {
  Column values;

  void serialize(auto&& visit) { visit(values); }
  void validate() const { values.validate(); }
  Estimate estimate() const;
  void run(Context& context, Sink& sink) const;
  void run(Gpu& gpu, Sink& sink) const;

  size_t result_words() const { return ceil_div(values.size(), 64); }
};

// When a table of all keys does not fit, each of several passes takes the keys of some hashes.
struct Passes {
  Passes(const Column& values, size_t table_bytes);

  PGK_HOST_DEVICE bool takes(uint32_t pass, uint64_t hash) const {
    // Scrambled again, or a pass's keys would crowd into a part of the slots.
    return count == 1 || (scramble(hash) >> 32) * count >> 32 == pass;
  }

  uint32_t count = 1;
  size_t slots;
};

}  // namespace pgk::dedup
