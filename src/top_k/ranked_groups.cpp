#include "top_k/ranked_groups.h"

#include "runtime/parallel.h"

namespace pgk::top_k {
namespace {

size_t bytes_each(const Column& column) {
  return ShortColumn::bytes_each(longest_value(column), column.width);
}

}  // namespace

void Table::validate() const {
  job().validate();
  for (const Column* column : {&objects, &given_scores()}) {
    column->validate();
    require(column->size() == groups.size(), "values and groups differ in length");
  }
}

Estimate Table::estimate() const {
  constexpr double kSortingSeconds = 100e-9;
  Estimate estimate = job().estimate();
  estimate.cpu_seconds += kSortingSeconds * static_cast<double>(groups.size());
  // The job's own memory is free again by the time that the values are copied.
  const size_t copies = objects.size_bytes() + given_scores().size_bytes() +
                        groups.keys.size_bytes() + key_index_bytes(groups.size()) +
                        2 * sizeof(uint32_t) * (groups.size() + 1);
  estimate.memory.least = estimate.memory.most =
      std::max(estimate.memory.least, copies) + groups.size() * sizeof(Pick);
  estimate.result_bytes = 0;
  return estimate;
}

// Where the groups begin among the picks that have scores.
struct RankedGroups::Outline {
  Outline(Context& context, std::span<Pick> picks)
      : leaders(parallel_select(
            context, picks.size(), kGrain,
            [&](size_t i) { return i == 0 || picks[i].group != picks[i - 1].group; },
            [&](size_t i) { return picks[i].group; })),
        starts(context.memory, leaders.size() + 1) {
    size_t group = 0;
    uint32_t count = 0;
    context.for_ranges_in_order(picks.size(), kGrain, [&](size_t begin, size_t end) {
      for (const Pick pick : picks.subspan(begin, end - begin)) {
        if (pick.group != leaders[group]) starts[++group] = count;
        if ((pick.position & kUnscored) == 0) picks[count++] = pick;
      }
    });
    starts.back() = count;
    scored = picks.first(count);
  }

  ColumnCopy in_order(Context& context, const Column& values) const {
    return {context, values, scored.size(), [&](size_t i) { return scored[i].position; }};
  }

  Buffer<uint32_t> leaders;  // each group's first position
  Buffer<uint32_t> starts;
  std::span<const Pick> scored;
};

RankedGroups::RankedGroups(Context& context, const Table& table, std::span<Pick> picks)
    : RankedGroups(context, table, Outline(context, picks)) {}

RankedGroups::RankedGroups(Context& context, const Table& table, Outline outline)
    : starts_(std::move(outline.starts)),
      keys_(context, table.groups.keys, outline.leaders.size(),
            [&](size_t group) { return outline.leaders[group]; }),
      objects_(outline.in_order(context, table.objects)),
      scores_(outline.in_order(context, table.given_scores())),
      index_(context, ByteKeys{keys_.view()}, outline.leaders.size(),
             grain_for(outline.leaders.size(), keys_.view().bytes.size())),
      entry_bytes_(bytes_each(objects_.view()) + bytes_each(scores_.view())) {}

Answer RankedGroups::answer(const Question& question, size_t bytes) const {
  const Column keys = keys_.view();
  const ByteKeys wanted{question.wanted.view()};
  wanted.column.validate();
  const size_t groups = question.all_groups ? keys.size() : wanted.column.size();
  Answer answer{.keys = ShortColumn(keys.width),
                .objects = ShortColumn(objects_.view().width),
                .scores = ShortColumn(scores_.view().width),
                .next = question.from};
  for (Cursor& at = answer.next; at.group < groups; at = {at.group + 1, 0}) {
    if (answer.size_bytes() >= bytes) return answer;
    const uint32_t group =
        question.all_groups ? at.group : index_.table().find(wanted.key(at.group));
    if (group == kNone) {
      answer.counts.push_back(0);
      continue;
    }
    const uint32_t size = std::min(starts_[group + 1] - starts_[group], question.k);
    require(at.rank <= size, "cursor out of bounds");
    const uint32_t count =
        std::min<size_t>(size - at.rank, ceil_div(bytes - answer.size_bytes(), entry_bytes_));
    answer.counts.push_back(count);
    if (question.all_groups) answer.keys.append(keys, group);
    answer.objects.append(objects_.view(), starts_[group] + at.rank, count);
    answer.scores.append(scores_.view(), starts_[group] + at.rank, count);
    at.rank += count;
    if (at.rank < size) return answer;
  }
  answer.is_last = true;
  return answer;
}

}  // namespace pgk::top_k
