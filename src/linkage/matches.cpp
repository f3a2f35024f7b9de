#include "linkage/matches.h"

#include "linkage/clusters.h"
#include "linkage/constants.h"
#include "linkage/row_scorer.h"
#include "runtime/first_table.h"

namespace pgk::linkage {
namespace {

using search::Pair;
using Rows = std::span<const uint32_t>;

class Matcher {
 public:
  Matcher(Context& context, const MatchSearch& search)
      : context_(context), search_(search), measure_(search.rubric.rules) {}

  Matches run() {
    find_equal_records();
    for (size_t scouts = kFirstScouts;; scouts *= kFirstScouts) {
      Buffer<uint32_t> rows =
          those(search_.order, [&](uint32_t row) { return stand_ins_[row] == row; });
      most_pairs_ = kPairsForAnyTable + kCrowd / 2 * rows.size();
      try {
        find_groups();
        search_among(those(rows, [](uint32_t /*row*/) { return true; }));
        return {std::move(stand_ins_), take_pairs()};
      } catch (const search::TooManyPairs&) {
        forget_pairs();
        gather_crowds(rows, scouts);
      }
    }
  }

 private:
  template <class Wanted>
  Buffer<uint32_t> those(Rows rows, const Wanted& wanted) const {
    return parallel_select(
        context_, rows.size(), kGrain, [&](size_t i) { return wanted(rows[i]); },
        [&](size_t i) { return rows[i]; });
  }

  // No record weighs more with another than with itself. The first in order stands for its equals.
  void find_equal_records() {
    const Side& records = search_.records;
    const Buffer<uint32_t> able = those(search_.order, [&](uint32_t row) {
      bool has_value = false;
      const double weight = weight_of_records(search_.rubric.rules, records.texts, row, row,
                                              [&](const auto& /*formula*/, Bytes, Bytes) {
                                                has_value = true;
                                                return 1.0;
                                              });
      return has_value && weight >= search_.least_weight;
    });
    const Buffer<Entry> entries = parallel_map(context_, able.size(), [&](size_t i) {
      return Entry{able[i], 0};
    });
    const KeyIndex index(context_, EntryKeys{{records.texts}, entries, records.field_count},
                         entries.size(), grain_for(records.size(), records.texts.size_bytes()));
    stand_ins_ = parallel_map(context_, records.size(), [](size_t /*row*/) { return kNone; });
    context_.for_ranges(able.size(), kGrain, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) stand_ins_[able[i]] = able[index.firsts[i]];
    });
  }

  // One that stands in has a group only if all of its rows have that.
  void find_groups() {
    groups_ = parallel_map(context_, stand_ins_.size(), [&](size_t row) {
      return search_.groups.empty() ? kNone : search_.groups[row];
    });
    context_.for_ranges(search_.groups.size(), kGrain, [&](size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row) {
        const uint32_t stand_in = stand_ins_[row];
        if (stand_in != kNone && search_.groups[row] != search_.groups[stand_in])
          Relaxed(groups_[stand_in]).store(kNone);
      }
    });
  }

  // kNone unless one has a quarter of the rows.
  uint32_t large_group(Rows rows) const {
    boost::unordered_flat_map<uint32_t, size_t> sizes;
    const size_t step = rows.size() / search::kFeatureSample + 1;
    for (size_t i = 0; i < rows.size(); i += step) {
      const uint32_t group = groups_[rows[i]];
      if (group != kNone && 4 * step * ++sizes[group] > rows.size()) return group;
    }
    return kNone;
  }

  // A large group is searched against the rest, which spares all the pairs within it.
  void search_among(Buffer<uint32_t> rows) {
    double part = 1;
    for (uint32_t group = 0; (group = large_group(rows)) != kNone;) {
      const Buffer<uint32_t> members =
          those(rows, [&](uint32_t row) { return groups_[row] == group; });
      rows = those(rows, [&](uint32_t row) { return groups_[row] != group; });
      part /= 2;
      members.size() < rows.size() ? scan(members, rows, part) : scan(rows, members, part);
    }
    scan(std::nullopt, rows, part);
  }

  Side side_of(Rows rows, Buffer<uint8_t>& bits) const {
    bits = {context_.memory, ceil_div(stand_ins_.size(), 8)};
    context_.for_ranges_in_order(rows.size(), kGrain, [&](size_t begin, size_t end) {
      for (const uint32_t row : rows.subspan(begin, end - begin)) bits[row / 8] |= 1U << row % 8;
    });
    return {search_.records.texts, {}, search_.records.field_count, {bits}};
  }

  // With no queries, each target is compared with those that follow it.
  void scan(std::optional<Rows> query_rows, Rows target_rows, double part) {
    const size_t count = query_rows.value_or(target_rows).size();
    if (count == 0 || target_rows.empty()) return;
    Buffer<uint8_t> bits;
    const search::PreparedTargets prepared(context_, measure_, utf8_encoding(),
                                           side_of(target_rows, bits), count);
    const DistinctTexts& targets = prepared.texts();
    Buffer<Entry> entries;
    std::optional<DistinctTexts> own_queries;
    if (query_rows) {
      const Side side = side_of(*query_rows, bits);
      entries = prepared.preparation().list_queries(context_, side);
      own_queries = prepared.preparation().prepare(context_, side, entries, {});
    }
    const DistinctTexts& queries = own_queries ? *own_queries : targets;
    const Buffer<Range> ranges = parallel_map(context_, queries.size(), [&](size_t query) {
      return Range::of(query_rows ? 0 : query + 1, targets.size());
    });
    const double cutoff = std::max(search_.least_weight, measure_.traits().lowest_score);
    const Buffer<double> cutoffs =
        parallel_map(context_, queries.size(), [&](size_t /*query*/) { return cutoff; });
    search_.make_scanner(prepared)->scan(
        {.queries = queries,
         .ranges = ranges,
         .part = Range::of(0, queries.size()),
         .cutoffs = cutoffs,
         .spare_pairs =
             std::min(search::useful_spare_pairs(count, targets.size()), kSparePairs + count / 8),
         .consume = [&](std::span<const Pair> pairs) { keep(queries, targets, pairs); },
         .advance = [&](double step) { search_.advance(step * part); }});
  }

  void keep(const DistinctTexts& queries, const DistinctTexts& targets,
            std::span<const Pair> pairs) {
    const size_t needed = pair_count_ + pairs.size();
    if (!is_only_counting_ && needed > found_.capacity()) {
      // Too many pairs become crowds, which may well fit.
      is_only_counting_ = !context_.memory.has_room(2 * needed * sizeof(Pair));
      if (is_only_counting_) {
        found_ = no_pairs();
      } else {
        found_.reserve(2 * needed);
      }
    }
    for (const Pair& pair : pairs) {
      const uint32_t a = queries.position(pair.query);
      const uint32_t b = targets.position(pair.target);
      if (!groups_.empty() && groups_[a] != kNone && groups_[a] == groups_[b]) continue;
      ++pair_count_;
      if (!is_only_counting_) found_.push_back({a, b, pair.score});
    }
    if (pair_count_ > most_pairs_) throw search::TooManyPairs();
  }

  std::pmr::vector<Pair> no_pairs() const { return std::pmr::vector<Pair>(&context_.memory); }

  void forget_pairs() {
    found_ = no_pairs();
    pair_count_ = 0;
    is_only_counting_ = false;
  }

  Buffer<Pair> take_pairs() {
    if (is_only_counting_) throw no_room_for_pairs(2 * pair_count_ * sizeof(Pair));
    Buffer<Pair> pairs(context_.memory, found_.size());
    parallel_copy<Pair>(context_, found_, pairs.data());
    forget_pairs();
    return pairs;
  }

  // A scout that matches a crowd stands in for all of it. Once every row has been a scout, none has
  // more matches than a crowd, so this ends.
  void gather_crowds(Rows rows, size_t most_scouts) {
    const size_t step = ceil_div(rows.size(), most_scouts);
    const Buffer<uint32_t> scouts = parallel_map(context_, ceil_div(rows.size(), step),
                                                 [&](size_t i) { return rows[i * step]; });
    groups_ = {};
    most_pairs_ = SIZE_MAX;
    scan(scouts, rows, 0);
    Buffer<Pair> pairs = take_pairs();
    parallel_sort(context_, pairs, [](const Pair& a, const Pair& b) { return a.query < b.query; });

    const auto is_free = [&](const Pair& pair) { return stand_ins_[pair.target] == pair.target; };
    for (const uint32_t scout : scouts) {
      context_.check();
      const auto own = std::ranges::equal_range(pairs, scout, {}, &Pair::query);
      if (stand_ins_[scout] != scout ||
          std::ranges::count_if(own, is_free) <= static_cast<ptrdiff_t>(kCrowd))
        continue;
      for (const Pair& pair : own) {
        if (is_free(pair)) stand_ins_[pair.target] = scout;
      }
    }
    stand_ins_ = parallel_map(context_, stand_ins_.size(), [&](size_t row) {
      return stand_ins_[row] == kNone ? kNone : stand_ins_[stand_ins_[row]];
    });
  }

  Context& context_;
  const MatchSearch& search_;
  const record::Measure measure_;
  Buffer<uint32_t> stand_ins_;
  Buffer<uint32_t> groups_;
  std::pmr::vector<Pair> found_{&context_.memory};
  size_t pair_count_ = 0;
  size_t most_pairs_ = 0;
  bool is_only_counting_ = false;
};

}  // namespace

Matches find_matches(Context& context, const MatchSearch& search) {
  return Matcher(context, search).run();
}

}  // namespace pgk::linkage
