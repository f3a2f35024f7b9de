// Top k on the CPU: a heap for each group where groups are few, or else one sort of everything.
#include "runtime/first_table.h"
#include "runtime/heap.h"
#include "runtime/parallel.h"
#include "top_k/contender.h"

namespace pgk::top_k {
namespace {

// Heaps pay when they see several times more contenders than they hold.
constexpr size_t kContendersPerHeapSlot = 4;
// One part's heaps do the work of about so many cores' sorting.
constexpr size_t kHeapSpeedup = 8;

template <class Score, class InOrder>
bool are_in_order(const Score* values, size_t begin, size_t end, InOrder in_order) {
  if (!in_order(values[begin], values[begin + 1]) || !in_order(values[begin + 1], values[end - 1]))
    return false;
  unsigned breaks = 0;
  for (size_t i = begin + 1; i < end; ++i) breaks += in_order(values[i - 1], values[i]) ? 0 : 1;
  return breaks == 0;
}

template <class Score>
bool never_improve(const Scores& scores, size_t begin, size_t end) {
  const auto* const values = reinterpret_cast<const Score*>(scores.values.bytes.data());
  return scores.lowest_first ? are_in_order(values, begin, end, std::less_equal())
                             : are_in_order(values, begin, end, std::greater_equal());
}

// Whether two or more contenders surely are in their order of rank. Much faster than offering them.
bool are_ranked(const Scores& scores, size_t begin, size_t end) {
  if (!scores.present.bits.empty()) return false;
  if (scores.values.width == 8)
    return (scores.floating ? never_improve<double> : never_improve<int64_t>)(scores, begin, end);
  return scores.values.width == 4 &&
         (scores.floating ? never_improve<float> : never_improve<int32_t>)(scores, begin, end);
}

// Offers contenders [begin, end) to their groups' heaps. Neighbours of one group share a look-up,
// and are read from their better end, so that sorted input costs one comparison a contender.
template <class Keys, class GroupOf>
void offer(const Job& job, Keys keys, GroupOf group_of, size_t begin, size_t end, size_t k,
           Contender* heaps) {
  const Scores scores = job.scores;
  const Presence present = job.groups.present;
  for (size_t run = begin, next = 0; run < end; run = next) {
    next = run + 1;
    if (!present.has(run)) continue;
    const auto key = keys.key(run);
    while (next < end && keys.equal(keys.key(next), key) && present.has(next)) ++next;
    const uint32_t group = group_of(run);
    if (group == kNone) continue;

    Contender* const heap = heaps + group * k;
    const bool rising = next - run > k && score_key(scores, next - 1) > score_key(scores, run);
    const size_t last = next - run > k && !rising && are_ranked(scores, run, next) ? run + k : next;
    for (size_t i = run; i < last; ++i) {
      const Contender contender = contender_at(scores, rising ? run + next - 1 - i : i, group);
      if (Better()(contender, heap[0])) replace_worst(heap, k, contender, Better());
    }
  }
}

// Contenders that include the best k of each of `groups` groups, numbered by group_of(position).
template <class Keys, class GroupOf>
Buffer<Contender> shortlist(Context& context, const Job& job, const Keys& keys, size_t groups,
                            const GroupOf& group_of) {
  const size_t count = job.groups.size();
  const size_t k = std::min<size_t>(job.k, count);
  const size_t grain = grain_for(count, job.groups.keys.bytes.size());
  const size_t parts = std::min(
      {count / (kContendersPerHeapSlot * groups * k), context.threads(), ceil_div(count, grain)});
  if (parts * kHeapSpeedup < context.threads()) {
    return parallel_select(
        context, count, grain,
        [&](size_t i) { return job.groups.present.has(i) && group_of(i) != kNone; },
        [&](size_t i) { return contender_at(job.scores, i, group_of(i)); });
  }

  const Buffer<Contender> heaps(context.memory, parts * groups * k);
  context.for_ranges(heaps.size(), kGrain, [&](size_t begin, size_t end) {
    std::fill(heaps.data() + begin, heaps.data() + end, kNoContender);
  });
  // Parts take pieces as they come, so that a core that starts late delays nobody.
  std::atomic<size_t> next = 0;
  context.for_each(parts, [&](size_t part) {
    for (size_t begin = 0; (begin = next.fetch_add(grain)) < count; context.check()) {
      offer(job, keys, group_of, begin, std::min(count, begin + grain), k,
            &heaps[part * groups * k]);
      context.advance_to(share(begin, count) / 2);
    }
  });

  // Merges each group's heaps into its first.
  const size_t merge_grain = ceil_div(kGrain / 4, parts * k);
  context.for_ranges(parts > 1 ? groups : 0, merge_grain, [&](size_t begin, size_t end) {
    for (size_t part = 1; part < parts; ++part) {
      for (size_t i = begin * k; i < end * k; ++i) {
        if (i % kGrain == 0) context.check();
        const Contender& contender = heaps[part * groups * k + i];
        Contender* const heap = &heaps[contender.group * k];
        if (contender.position != kNone && Better()(contender, heap[0]))
          replace_worst(heap, k, contender, Better());
      }
    }
  });
  return parallel_select(
      context, groups * k, kGrain, [&](size_t i) { return heaps[i].position != kNone; },
      [&](size_t i) { return heaps[i]; });
}

template <class Name>
Buffer<Pick> pick(Context& context, Buffer<Contender> contenders, size_t k, const Name& name) {
  parallel_sort(context, contenders, InResultOrder());
  return parallel_select(
      context, contenders.size(), kGrain,
      [&](size_t i) { return is_picked(contenders.data(), i, k); },
      [&](size_t i) {
        return Pick{name(contenders[i].group), contenders[i].position};
      });
}

template <class Keys>
Buffer<Pick> pick_all(Context& context, const Job& job, const Keys& keys) {
  const size_t count = job.groups.size();
  const size_t grain = grain_for(count, keys.column.bytes.size());
  const Buffer<uint32_t> firsts =
      std::move(KeyIndex(context, keys, count, grain, job.groups.present).firsts);
  const Buffer<uint32_t> leaders = parallel_select(
      context, count, kGrain, [&](size_t i) { return firsts[i] == i; },
      [](size_t i) { return static_cast<uint32_t>(i); });
  if (leaders.empty()) return {};

  const Buffer<uint32_t> numbers(context.memory, count);
  context.for_ranges(leaders.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t group = begin; group < end; ++group) numbers[leaders[group]] = group;
  });
  const auto group_of = [&](size_t i) { return numbers[firsts[i]]; };
  return pick(context, shortlist(context, job, keys, leaders.size(), group_of), job.k,
              [&](uint32_t group) { return leaders[group]; });
}

template <class Keys>
Buffer<Pick> pick_wanted(Context& context, const Job& job, const Keys& keys) {
  const Groups& wanted = job.wanted;
  const KeyIndex index(context, Keys{wanted.keys}, wanted.size(),
                       grain_for(wanted.size(), wanted.keys.bytes.size()), wanted.present);
  const auto group_of = [table = index.table(), keys](size_t i) { return table.find(keys.key(i)); };
  return pick(context, shortlist(context, job, keys, wanted.size(), group_of), job.k,
              [](uint32_t group) { return group; });
}

}  // namespace

void Job::run(Context& context, Sink& sink) const {
  if (k == 0 || groups.size() == 0 || directory().size() == 0) return;
  const Buffer<Pick> picks = with_keys(groups.keys, [&](const auto& keys) {
    return all_groups ? pick_all(context, *this, keys) : pick_wanted(context, *this, keys);
  });
  deliver(context, picks, sink);
}

}  // namespace pgk::top_k
