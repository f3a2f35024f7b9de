// How the entries of both sides become distinct texts with summaries. The targets decide that.
#pragma once

#include <optional>

#include "runtime/first_table.h"
#include "search/features.h"

namespace pgk::search {

class Preparation;

// Does Preparation::prepare's work on the GPU; or gives nothing, and leaves it to the CPU.
using Preparer = std::function<std::optional<DistinctTexts>(const Preparation&, const Side&,
                                                            std::span<const Entry>)>;

class Preparation {
 public:
  // Keeps `encoding`, but not `targets`. `expected_queries` decides only whether sorting and a
  // filter are worth their cost.
  Preparation(Context& context, const Measure& measure, Encoding encoding, const Side& targets,
              size_t expected_queries);
  Preparation(const Preparation&) = delete;

  std::span<const Entry> target_entries() const { return target_entries_; }
  bool is_blocked() const { return blocks_.has_value(); }
  bool filters() const { return filters_; }
  bool arranges() const { return filters_ || blocks_; }
  bool spells() const;
  Encoding encoding() const { return encoding_; }
  const Alphabet& alphabet() const { return alphabet_; }
  const Features& features() const { return features_; }

  // Those that can match anything.
  Buffer<Entry> list_queries(Context& context, const Side& queries) const;
  DistinctTexts prepare(Context& context, const Side& side, std::span<const Entry> entries,
                        const Preparer& preparer) const;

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
  Features learn_features(Context& context, const Side& targets) const;

  const Traits traits_;
  const Encoding encoding_;
  const std::vector<Speller> spellers_;
  const std::optional<Blocks> blocks_;
  const Buffer<Entry> target_entries_;
  const bool filters_;
  const Alphabet alphabet_;
  const Features features_;
};

}  // namespace pgk::search
