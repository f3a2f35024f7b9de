// What join, best and clusters share: the right side, prepared once, and scans of it.
#pragma once

#include "search/device.h"
#include "search/features.h"
#include "search/scan.h"

namespace pgk::jaro_winkler {

// The memory of a search, apart from its queries.
size_t search_bytes(const Comparison& comparison);

class Search {
 public:
  using Consume = std::function<void(std::span<const Pair>)>;

  // With an empty left side, prepares for scan_itself.
  Search(const Device& device, const Comparison& comparison);

  std::span<const Entry> left_entries() const { return entries_.left; }
  const DistinctTexts& targets() const { return targets_; }

  // As many of the first `entries` as the job's memory holds, at `extra_bytes` more for each.
  std::span<const Entry> next_round(std::span<const Entry> entries, size_t extra_bytes) const;
  DistinctTexts prepare(std::span<const Entry> entries) const;

  // See Scan. `progress` is the share of the job that this scan is.
  void scan(const DistinctTexts& queries, double cutoff, uint32_t keep, double progress,
            const Consume& consume);
  // Compares each target with itself and with each later one.
  void scan_itself(double cutoff, const Consume& consume);

 private:
  struct Entries {
    Entries(Context& context, const Comparison& comparison);
    Buffer<Entry> left;
    Buffer<Entry> right;
  };

  Context& context_;
  const Comparison& comparison_;
  const Entries entries_;
  const bool indexed_;
  const Alphabet alphabet_;
  DistinctTexts targets_;
  const Features features_;
  std::vector<Weight> weights_;
  std::vector<Tile> tiles_;
  std::unique_ptr<Scanner> scanner_;
  std::atomic<double> done_;
};

}  // namespace pgk::jaro_winkler
