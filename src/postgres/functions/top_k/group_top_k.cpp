// group_top_k and group_bottom_k.
#include <optional>

#include "postgres/engine/call.h"
#include "postgres/functions/top_k/shortlist.h"
#include "postgres/values/equality.h"
#include "postgres/values/options.h"
#include "postgres/values/ordering.h"
#include "postgres/values/rows.h"

namespace pgk::postgres {
namespace {

using top_k::Pick;

// The kernels order these as integers or floats.
std::optional<top_k::Scores> plain_scores(const Array& scores) {
  switch (scores.type.base) {
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case MONEYOID:
    case DATEOID:
    case TIMEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
      return top_k::Scores{scores.dense(), scores.present, false};
    case FLOAT4OID:
    case FLOAT8OID:
      return top_k::Scores{scores.dense(), scores.present, true};
    default:
      return std::nullopt;
  }
}

struct Arguments {
  explicit Arguments(FunctionCallInfo fcinfo)
      : k(int_option(fcinfo, 3, "k", 0)),
        pad(bool_option(fcinfo, 5, "pad")),
        scores(fcinfo, 0, "scores"),
        group_ids(fcinfo, 1, "group_ids"),
        object_ids(fcinfo, 2, "object_ids"),
        groups(fcinfo, 4, "groups") {
    for (const Array* array : {&scores, &group_ids, &object_ids, &groups})
      array->require_dimensions(1);
    require_same_rows(scores, group_ids);
    require_same_rows(scores, object_ids);
  }
  bool all_groups() const { return groups.raw == nullptr; }

  int k;
  bool pad;
  Array scores;
  Array group_ids;
  Array object_ids;
  Array groups;
};

// Turns picks into rows, and pads the groups that they leave short or pass over.
class GroupWriter {
 public:
  // With an ordering, picks are all of a group's entries, and the best k are chosen here.
  GroupWriter(FunctionCallInfo fcinfo, const Arguments& arguments, Ordering* ordering)
      : arguments_(arguments),
        rows_(fcinfo),
        groups_(arguments.all_groups() ? arguments.group_ids : arguments.groups),
        objects_(arguments.object_ids),
        scores_(arguments.scores),
        ordering_(ordering),
        shortlist_(arguments.k) {}

  void take(std::span<const Pick> picks) {
    constexpr size_t kAhead = 8;
    for (size_t i = 0; i < picks.size(); ++i) {
      if (i + kAhead < picks.size()) {
        objects_.prefetch(picks[i + kAhead].position & ~top_k::kUnscored);
        scores_.prefetch(picks[i + kAhead].position & ~top_k::kUnscored);
      }
      if (picks[i].group != group_) move_to(picks[i].group);
      const uint32_t position = picks[i].position;
      if ((position & top_k::kUnscored) != 0) continue;
      if (ordering_ == nullptr) {
        write(position);
      } else {
        shortlist_.offer(position, Better{*this}, CurrentMemoryContext, std::identity());
      }
    }
  }

  void finish() { move_to(arguments_.groups.size); }

 private:
  struct Better {
    const GroupWriter& writer;
    bool operator()(uint32_t a, uint32_t b) const {
      const int order = writer.ordering_->compare(writer.scores_[a], writer.scores_[b]);
      return order != 0 ? order < 0 : a < b;
    }
  };

  void move_to(uint32_t next) {
    if (group_ != kNone) {
      heap_sort(shortlist_.items(), Better{*this});
      for (const uint32_t position : shortlist_.items()) write(position);
      shortlist_.clear();
      pad();
    }
    while (!arguments_.all_groups() && ++group_ < next) pad();
    group_ = next;
  }

  void write(uint32_t position) { add(objects_[position], scores_[position]); }

  void add(NullableDatum object, NullableDatum score) {
    rows_.add({groups_[group_], present(Int32GetDatum(++rank_)), object, score});
  }

  void pad() {
    while (arguments_.pad && rank_ < arguments_.k) {
      if (!zeros_) {
        zeros_ = {arguments_.object_ids.type.zero(), arguments_.scores.type.zero()};
        arguments_.object_ids.type.check((*zeros_)[0]);
        arguments_.scores.type.check((*zeros_)[1]);
      }
      add((*zeros_)[0], (*zeros_)[1]);
    }
    rank_ = 0;
  }

  const Arguments& arguments_;
  Rows rows_;
  Elements groups_;
  Elements objects_;
  Elements scores_;
  Ordering* ordering_;
  Shortlist<uint32_t> shortlist_;
  std::optional<std::array<NullableDatum, 2>> zeros_;
  uint32_t group_ = kNone;  // one before the first
  int rank_ = 0;
};

Datum rank_groups(FunctionCallInfo fcinfo, const char* function, Direction direction) {
  const Arguments arguments(fcinfo);

  Call call(function);

  const std::optional<top_k::Scores> plain = plain_scores(arguments.scores);
  std::optional<Ordering> ordering;
  if (!plain) ordering.emplace(arguments.scores.type.oid, arguments.scores.collation, direction);

  const KeyColumns keys =
      equality_keys(arguments.group_ids, &arguments.groups, NullKeys::kAnything);
  if (!plain || !keys.own_bytes) call.keep_off_gpu();

  top_k::Scores scores = plain.value_or(top_k::Scores{.present = arguments.scores.present});
  scores.lowest_first = direction == Direction::kAscending;
  const top_k::Job job{.scores = scores,
                       .groups = {keys.first, arguments.group_ids.present},
                       .wanted = {keys.second, arguments.groups.present},
                       .all_groups = arguments.all_groups(),
                       .k = plain || arguments.k == 0 ? static_cast<uint32_t>(arguments.k) : kNone};
  GroupWriter writer(fcinfo, arguments, ordering ? &*ordering : nullptr);
  call.run<Pick>(job, [&](std::span<const Pick> picks) { writer.take(picks); });
  writer.finish();
  return call.finish(0);
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_group_top_k) {
  return rank_groups(fcinfo, "group_top_k", Direction::kDescending);
}

PGK_SQL_FUNCTION(pg_kernels_group_bottom_k) {
  return rank_groups(fcinfo, "group_bottom_k", Direction::kAscending);
}

}  // namespace pgk::postgres
