// All that the search knows of a measure.
//
// A score is a double, higher for a closer pair. A distance takes part as its negative, which is
// exact for any integer.
//
// A text is a sequence of symbols, which the search only tests for equality: its characters, or
// whatever the measure's speller makes of them. A feature is the nth occurrence of a symbol, so
// shared features count shared symbols.
//
// Nothing here is called for each pair. The inner loops are templates that a measure instantiates:
// search/cpu/task.h and search/gpu/scanner.cuh.
#pragma once

#include <memory>

#include "runtime/context.h"
#include "search/batch.h"
#include "text/speller.h"
#include "text/texts_view.h"

namespace pgk::search {

class CpuMatcher;
class Scanner;
class TiledTargets;

// Sets one bit, perhaps a shared one, for most of a text's features. Each bit that one text has and
// another lacks stands for at least one symbol of the first that has no partner in the second.
constexpr int kSignatureBits = 256;
struct alignas(32) Signature {
  uint32_t words[kSignatureBits / 32];
};

struct Traits {
  double lowest_score = 0;
  double highest_score = 1;
  double usual_cutoff = 0.9;  // for the planner, where it cannot know
  bool is_symmetric = true;   // whichever text is the query, the score is the same
  uint32_t field_count = 1;
  bool scores_nulls = false;  // otherwise a NULL text is in no pair

  // A field's summary is its signature, unless `summarize` makes something else of a shorter one.
  int signature_bits = kSignatureBits;
  size_t summary_size = sizeof(Signature);
  void (*summarize)(const TextsView& texts, size_t field, const Signature&,
                    void* summary) = nullptr;

  bool can_score(double value) const { return value >= lowest_score && value <= highest_score; }
};

// For choosing a device and a plan. Seconds on one core, for one pair.
struct Costs {
  double filtering;
  double scoring;
  double passed;  // the share of pairs that the filter lets through
};

struct Workload {
  double cutoff;
  double targets_per_match;  // of a query, since its cutoff rises to its kth best score
  double text_size;          // relative to a person's name
};

// A measure is a plain value, which also has:
//   void serialize(auto&& visit)
//   std::unique_ptr<Scanner> gpu_scanner(Gpu&, const TiledTargets&) const
// The second is not virtual, since only the engine links CUDA code.
class Measure {
 public:
  virtual void validate() const = 0;
  virtual Traits traits() const = 0;
  virtual Spelling spelling(size_t /*field*/) const { return {}; }
  virtual Costs costs(const Workload& workload) const = 0;
  // For the planner: of the pairs of unrelated texts.
  virtual double share_reaching(double cutoff) const = 0;
  // For admission: what a scanner of its own holds, beyond prepared_bytes().
  virtual size_t scanner_bytes(const Side& /*targets*/) const { return 0; }
  // Unless it has a better way, it goes through the tiles with its matcher.
  virtual std::unique_ptr<Scanner> cpu_scanner(Context& context, const TiledTargets& targets) const;
  virtual std::unique_ptr<CpuMatcher> cpu_matcher(Context& context,
                                                  const TiledTargets& targets) const = 0;

 protected:
  ~Measure() = default;
};

}  // namespace pgk::search
