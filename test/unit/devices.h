// Runs jobs on each SIMD target that the processor has, and on the GPU.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <string>
#include <vector>

#include "engine/protocol/protocol.h"
#include "search/session.h"

namespace pgk::test {

struct Target {
  std::string name;
  int simd_level;
  bool gpu;
};

inline void PrintTo(const Target& target, std::ostream* out) { *out << target.name; }

std::vector<Target> targets();

std::vector<search::Pair> take_all(search::Session& session, search::Scanner& scanner,
                                   size_t at_once);

class OnEachDevice : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override;
  void TearDown() override;

  // With the least memory that the job asks for, and small batches, unless `ample`.
  std::vector<std::byte> run_bytes(const engine::Job& job, bool ample) const;

  // All pairs of one batch, from a session.
  std::vector<search::Pair> run_search(const measures::Comparison& comparison, const Side& targets,
                                       const search::Batch& batch, bool ample = true) const;

  // Calls use(context, prepared targets, scanner).
  void with_scanner(const measures::Comparison& comparison, const Side& targets,
                    const std::function<void(Context&, const search::TiledTargets&,
                                             search::Scanner&)>& use) const;

  template <class T>
  std::vector<T> run(const engine::Job& job, bool ample = true) const {
    const std::vector<std::byte> bytes = run_bytes(job, ample);
    const auto* const values = reinterpret_cast<const T*>(bytes.data());
    return {values, values + bytes.size() / sizeof(T)};
  }

  mutable search::Effort effort;  // of the last search

 private:
  template <class Work>
  void on_device(const Estimate& estimate, bool ample, const Work& work) const;
};

#define PGK_ON_EACH_DEVICE(suite)                                   \
  class suite : public OnEachDevice {};                             \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::ValuesIn(targets()), \
                           [](const auto& test) { return test.param.name; })

template <class T>
Column column_of(const std::vector<T>& values) {
  return {
      {reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T)}, {}, sizeof(T)};
}

// Owns a sliced column.
struct Strings {
  void add(std::string_view text) {
    slices.push_back({static_cast<uint32_t>(bytes.size()), static_cast<uint32_t>(text.size())});
    bytes.insert(bytes.end(), text.begin(), text.end());
  }
  void add_null() { slices.push_back({0, kNone}); }
  Column column() const { return {bytes, slices}; }

  std::vector<uint8_t> bytes;
  std::vector<Slice> slices;
};

}  // namespace pgk::test
