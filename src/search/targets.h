// Targets, prepared without seeing a query. Once made they never change, so any number of sessions
// may search them at once.
#pragma once

#include <optional>

#include "runtime/first_table.h"
#include "search/features.h"
#include "search/tiles.h"

namespace pgk::search {

struct GpuTargets;

class PreparedTargets {
 public:
  // Keeps `measure` and `encoding`, but not `side`, and stays counted in the context's memory.
  // `expected_queries` decides only whether sorting and a filter are worth their cost.
  PreparedTargets(Context& context, const Measure& measure, Encoding encoding, const Side& side,
                  size_t expected_queries);
  PreparedTargets(const PreparedTargets&) = delete;

  // Each scanner derives what its device needs of the targets, unless that is kept here, in the
  // memory of whoever made it. Only before the targets are shared. See also keep_on_gpu.
  void keep_for_cpu(Context& context);
  std::shared_ptr<const CpuMatcher> cpu_matcher(Context& context) const;
  std::shared_ptr<const GpuTargets> kept_on_gpu;

  const Measure& measure() const { return measure_; }
  const DistinctTexts& texts() const { return texts_; }
  std::span<const Tile> tiles() const { return tiles_; }
  size_t alphabet_size() const { return alphabet_.size(); }
  // Whether the texts are sorted, and their signatures have any bits.
  bool is_filtered() const { return filtered_; }

  // Refuses a batch that does not go with these targets.
  void validate(const Batch& batch) const;
  // The batch's queries that can match anything.
  Buffer<Entry> list_queries(Context& context, const Batch& batch) const;
  DistinctTexts prepare_queries(Context& context, const Side& queries,
                                std::span<const Entry> entries) const;
  // For each query, the targets in its block.
  Buffer<Range> blocks_of(Context& context, const DistinctTexts& queries) const;

 private:
  // A block's number is the position of its first target.
  struct Blocks {
    Blocks(Context& context, const Column& given);

    Buffer<uint8_t> bytes;
    Buffer<Slice> slices;
    KeyIndex<ByteKeys> index;
  };

  template <class BlockOf>
  Buffer<Entry> list_entries(Context& context, const Side& side, const BlockOf& block_of) const;

  const Measure& measure_;
  const Traits traits_;
  const Encoding encoding_;
  const std::vector<Speller> spellers_;
  const std::optional<Blocks> blocks_;
  const Buffer<Entry> entries_;
  const bool filtered_;
  const Alphabet alphabet_;
  DistinctTexts texts_;
  const Features features_;
  const std::vector<Tile> tiles_;
  std::shared_ptr<const CpuMatcher> kept_for_cpu_;
};

}  // namespace pgk::search
