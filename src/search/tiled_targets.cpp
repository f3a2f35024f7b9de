#include "search/tiled_targets.h"

#include "search/cpu/task.h"

namespace pgk::search {

TiledTargets::TiledTargets(Context& context, const Measure& measure, DistinctTexts texts,
                           size_t alphabet_size, bool is_filtered)
    : measure_(measure),
      traits_(measure.traits()),
      texts_(std::move(texts)),
      tiles_(cut_tiles(context, texts_, traits_)),
      alphabet_size_(alphabet_size),
      is_filtered_(is_filtered) {}

void TiledTargets::keep_for_cpu(Context& context) { kept_for_cpu_ = cpu_matcher(context); }

std::shared_ptr<const CpuMatcher> TiledTargets::cpu_matcher(Context& context) const {
  return kept_for_cpu_ ? kept_for_cpu_ : measure_.cpu_matcher(context, *this);
}

}  // namespace pgk::search
