// What a search by lists needs of the CPU or the GPU.
#pragma once

#include "measures/record/lists/step.h"
#include "measures/record/lists/tuning.h"

namespace pgk::record::lists {

class ListedField;
class CloseValues;

using FieldMeasure = measures::TextMeasures::Or<>;

// The steps of one scan.
struct Walk {
  Lists lists;  // in the host's memory
  const search::Scan& scan;
  std::span<const std::unique_ptr<ListedField>> fields;
  std::span<const std::unique_ptr<CloseValues>> close;
};

// Takes pairs that name a query by its number, and a target by its first entry. On the job's
// thread.
using TakePairs = std::function<void(std::span<search::Pair>)>;

// Of listed targets.
struct Tally {
  uint64_t met = 0;
  uint64_t scored = 0;
};

class Walker {
 public:
  virtual ~Walker() = default;
  // Adds to the tally. `advance` is told of shares of these steps.
  virtual void take_steps(std::span<const Step> steps, const TakePairs& take,
                          const Advance& advance, Tally& tally) = 0;
};

class Device {
 public:
  virtual ~Device() = default;

  virtual Speeds speeds() const = 0;
  // A query with a longer field is left to the tiles.
  virtual uint32_t longest_field() const { return kMaxLength; }
  // In its own memory, for so many more bytes and for the walk of these queries.
  virtual bool has_room(const search::Scan& /*scan*/, size_t /*bytes*/) const { return true; }
  virtual std::unique_ptr<search::Scanner> scanner(const FieldMeasure& measure,
                                                   const search::TiledTargets& values) = 0;
  // All walks are of the same targets.
  virtual std::unique_ptr<Walker> begin(const Walk& walk) = 0;
};

std::unique_ptr<Device> cpu_device(Context& context, const search::TiledTargets& targets);
// Only in builds with CUDA.
std::unique_ptr<Device> gpu_device(Gpu& gpu, const search::TiledTargets& targets);

}  // namespace pgk::record::lists
