#include "top_k/job.h"

#include "runtime/first_table.h"
#include "runtime/parallel.h"
#include "top_k/contender.h"

namespace pgk::top_k {

namespace {

// Whether a sample of neighbours shares groups, as those of sorted input do.
bool comes_in_runs(const Column& groups) {
  constexpr size_t kSamples = 16;
  if (groups.size() < kGrain) return false;
  size_t alike = 0;
  for (size_t sample = 0; sample < kSamples; ++sample) {
    const size_t i = (scramble(sample) >> 32) % (groups.size() - 1);
    alike += std::ranges::equal(groups[i], groups[i + 1]) ? 1 : 0;
  }
  return alike + 1 >= kSamples;
}

}  // namespace

void Job::validate() const {
  for (const Groups* side : {&groups, &wanted}) {
    side->keys.validate();
    side->present.validate(side->size());
  }
  scores.values.validate();
  scores.present.validate(groups.size());
  const uint32_t width = scores.values.width;
  require(width == 4 || width == 8 || (!scores.floating && (width == 0 || width == 2)),
          "unknown type of score");
  require(width == 0 || scores.values.size() == groups.size(),
          "scores and groups differ in length");
  require(all_groups || wanted.keys.width == groups.keys.width, "groups differ in type");
}

Estimate Job::estimate() const {
  const size_t count = groups.size();
  const size_t input = scores.values.size_bytes() + scores.present.bits.size() +
                       groups.keys.size_bytes() + groups.present.bits.size() +
                       wanted.keys.size_bytes() + wanted.present.bits.size();
  const size_t index =
      key_index_bytes(directory().size()) + 2 * sizeof(uint32_t) * directory().size();
  // Contenders, the sort's second copy of them, and picks.
  const size_t working = index + count * (2 * sizeof(Contender) + sizeof(Pick)) + 64 * kKiB;
  const double picks = static_cast<double>(directory().size()) * k;
  // Few picks are found in one pass; many take a sort.
  const double seconds_each = (all_groups                   ? 35e-9
                               : comes_in_runs(groups.keys) ? 2e-9
                                                            : 15e-9) +
                              (groups.keys.width == 0 ? 10e-9 : 0) +
                              (!all_groups && 8 * picks > static_cast<double>(count) ? 60e-9 : 0);
  const auto contenders = static_cast<double>(count);
  return {.cpu_seconds = contenders * seconds_each + static_cast<double>(wanted.size()) * 20e-9,
          .gpu_seconds = 2 * kGpuCallSeconds + static_cast<double>(input) / kBusBytesPerSecond +
                         contenders * 0.4e-9,
          .gpu_host_seconds = static_cast<double>(input) / kCopyBytesPerSecond,
          .memory = {working, working},
          .gpu_memory = {input + working + count / 8, input + working + count / 8},
          .result_bytes = row_result_bytes(all_groups ? contenders : picks, sizeof(Pick))};
}

void Job::deliver(Context& context, std::span<const Pick> picks, Sink& sink) const {
  context.advance_to(0.5);
  if (all_groups) {
    sink.produce<Pick>(picks.size(), [&](size_t first, std::span<Pick> batch) {
      parallel_copy(context, picks.subspan(first, batch.size()), batch.data());
      context.advance_to(0.5 + share(first, picks.size()) / 2);
    });
    return;
  }

  const Buffer<uint32_t> firsts = with_keys(wanted.keys, [&](const auto& keys) {
    const size_t grain = grain_for(wanted.size(), wanted.keys.bytes.size());
    return std::move(KeyIndex(context, keys, wanted.size(), grain, wanted.present).firsts);
  });
  const Buffer<uint32_t> starts(context.memory, wanted.size());
  context.for_ranges(picks.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      if (i == 0 || picks[i].group != picks[i - 1].group) starts[picks[i].group] = i;
    }
  });

  RowWriter<Pick> writer(sink);
  context.for_ranges_in_order(wanted.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t group = begin; group < end; ++group) {
      const uint32_t first = firsts[group];
      if (first == kNone) continue;
      for (size_t i = starts[first]; i < picks.size() && picks[i].group == first; ++i) {
        writer.write({static_cast<uint32_t>(group), picks[i].position});
      }
    }
    context.advance_to(0.5 + share(end, wanted.size()) / 2);
  });
  writer.flush();
}

}  // namespace pgk::top_k
