// group_top_k and group_bottom_k.
#include "postgres/engine/residence.h"
#include "postgres/functions/top_k/group_rows.h"
#include "postgres/values/equality.h"
#include "postgres/values/options.h"

namespace pgk::postgres {
namespace {

using top_k::Pick;

bool is_float(const Type& type) { return type.base == FLOAT4OID || type.base == FLOAT8OID; }

// The kernels order these as integers or floats.
bool is_plain(const Type& type) {
  switch (type.base) {
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case MONEYOID:
    case DATEOID:
    case TIMEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
      return true;
    default:
      return is_float(type);
  }
}

struct Arguments {
  Arguments(FunctionCallInfo fcinfo, Direction direction)
      : direction(direction),
        k(int_option(fcinfo, 3, "k", 0)),
        pad(bool_option(fcinfo, 5, "pad")),
        scores(fcinfo, 0, "scores", Array::Deferred()),
        group_ids(fcinfo, 1, "group_ids", Array::Deferred()),
        object_ids(fcinfo, 2, "object_ids", Array::Deferred()),
        groups(fcinfo, 4, "groups") {}

  void read() {
    for (Array* array : {&scores, &group_ids, &object_ids, &groups}) {
      array->read();
      array->require_dimensions(1);
    }
    require_same_rows(scores, group_ids);
    require_same_rows(scores, object_ids);
  }

  bool all_groups() const { return groups.is_null(); }
  // The entries of each group that the kernel is to give.
  uint32_t depth() const { return is_plain(scores.type) || k == 0 ? k : kNone; }
  GroupRows::Shape shape() const { return {object_ids.type, scores.type, k, pad}; }

  // Null if the kernel orders the scores.
  Ordering* make_ordering() const {
    if (is_plain(scores.type)) return nullptr;
    return create<Ordering>(scores.type.oid, scores.collation, direction);
  }

  Direction direction;
  int k;
  bool pad;
  Array scores;
  Array group_ids;
  Array object_ids;
  Array groups;
};

// Turns a job's picks into rows, with the wanted groups that they pass over.
class PickWriter {
 public:
  PickWriter(Rows& rows, const Arguments& arguments, Ordering* ordering)
      : arguments_(arguments),
        rows_(rows, arguments.shape(), ordering),
        groups_(arguments.all_groups() ? arguments.group_ids : arguments.groups),
        objects_(arguments.object_ids),
        scores_(arguments.scores) {}

  void take(std::span<const Pick> picks) {
    constexpr size_t kAhead = 8;
    const auto as_it_is = [](NullableDatum value, const Type& /*type*/) { return value; };
    for (size_t i = 0; i < picks.size(); ++i) {
      if (i + kAhead < picks.size()) {
        objects_.prefetch(picks[i + kAhead].position & ~top_k::kUnscored);
        scores_.prefetch(picks[i + kAhead].position & ~top_k::kUnscored);
      }
      const auto [group, position] = picks[i];
      if (group != group_) {
        pass_over_groups_before(group);
        rows_.begin(groups_[group_ = group]);
      }
      if ((position & top_k::kUnscored) == 0)
        rows_.add(objects_[position], scores_[position], as_it_is);
    }
  }

  void finish() { pass_over_groups_before(arguments_.groups.size); }

 private:
  void pass_over_groups_before(uint32_t next) {
    rows_.end();
    while (!arguments_.all_groups() && ++group_ < next) {
      rows_.begin(groups_[group_]);
      rows_.end();
    }
  }

  const Arguments& arguments_;
  GroupRows rows_;
  Elements groups_;
  Elements objects_;
  Elements scores_;
  uint32_t group_ = kNone;  // one before the first
};

// Turns the answers of a look-up into rows. A group may go on in the next answer, so what it needs
// of this one is copied.
class AnswerWriter {
 public:
  AnswerWriter(Rows& rows, const Arguments& arguments)
      : arguments_(arguments),
        rows_(rows, arguments.shape(), arguments.make_ordering()),
        wanted_(arguments.groups),
        copies_(AllocSetContextCreate(CurrentMemoryContext, "pg_kernels group",
                                      ALLOCSET_SMALL_SIZES)) {}

  void take(const top_k::Answer& answer, top_k::Cursor from) {
    const Column objects = answer.objects.view();
    const Column scores = answer.scores.view();
    const auto keep = [&](NullableDatum value, const Type& type) { return copy(value, type); };
    for (size_t i = 0, entry = 0; i < answer.counts.size(); ++i) {
      if (i > 0 || from.rank == 0) {
        rows_.end();
        MemoryContextReset(copies_);
        rows_.begin(arguments_.all_groups() ? group_at(answer.keys.view(), i)
                                            : wanted_[from.group + i]);
      }
      for (const size_t end = entry + answer.counts[i]; entry < end; ++entry) {
        rows_.add(value_at(objects, entry, arguments_.object_ids.type),
                  value_at(scores, entry, arguments_.scores.type), keep);
      }
    }
  }

  void finish() {
    rows_.end();
    MemoryContextDelete(copies_);
  }

 private:
  NullableDatum copy(NullableDatum value, const Type& type) const {
    if (value.isnull || type.by_value) return value;
    MemoryContext caller = MemoryContextSwitchTo(copies_);
    value.value = datumCopy(value.value, false, type.length);
    MemoryContextSwitchTo(caller);
    return value;
  }

  // A text's key is the text without its header.
  NullableDatum group_at(const Column& keys, size_t i) const {
    const Type& type = arguments_.group_ids.type;
    if (type.is_fixed()) return copy(value_at(keys, i, type), type);
    void* const text = MemoryContextAlloc(copies_, VARHDRSZ + keys[i].size());
    SET_VARSIZE(text, VARHDRSZ + keys[i].size());
    std::ranges::copy(keys[i], static_cast<uint8_t*>(text) + VARHDRSZ);
    return present(PointerGetDatum(text));
  }

  const Arguments& arguments_;
  GroupRows rows_;
  Elements wanted_;
  MemoryContext copies_;
};

// None if the arrays cannot be resident, or if the wanted groups could raise an error, which must
// come in its turn among those of the other arrays.
std::optional<Residence> residence_of(const char* function, const Arguments& arguments) {
  const auto arrays = {&arguments.scores, &arguments.group_ids, &arguments.object_ids};
  if (!is_worth_keeping(unread_bytes(arrays)) || arguments.groups.dimensions.size() > 1 ||
      !has_byte_keys(arguments.group_ids) || !has_byte_keys(arguments.groups)) {
    return std::nullopt;
  }
  StoredName name(function, engine::kLongestResidentName);
  for (const Array* array : arrays) name.add(*array);
  if (!name.is_valid()) return std::nullopt;
  return Residence(function, name);
}

bool look_up(Residence& residence, SqlCall& call, Rows& rows, const Arguments& arguments) {
  const top_k::Groups wanted{equality_keys(arguments.groups, nullptr, NullKeys::kAnything).first,
                             arguments.groups.present};
  // Not made sooner: a type without an order is an error only if the arrays have no other.
  std::optional<AnswerWriter> writer;
  const bool found =
      residence.look_up(call, arguments.all_groups() ? nullptr : &wanted, arguments.depth(),
                        [&](const top_k::Answer& answer, top_k::Cursor from) {
                          if (!writer) writer.emplace(rows, arguments);
                          writer->take(answer, from);
                        });
  if (found && writer) {
    writer->finish();
  } else {
    rows.clear();
  }
  return found;
}

Datum rank_groups(FunctionCallInfo fcinfo, const char* function, Direction direction) {
  Arguments arguments(fcinfo, direction);
  Rows rows(fcinfo);
  std::optional<Residence> residence = residence_of(function, arguments);
  if (SqlCall call(function); residence && look_up(*residence, call, rows, arguments))
    return call.finish(0);
  arguments.read();

  SqlCall call(function);
  Ordering* const ordering = arguments.make_ordering();
  const bool plain = ordering == nullptr;
  const KeyColumns keys =
      equality_keys(arguments.group_ids, &arguments.groups, NullKeys::kAnything);
  const top_k::Job job{
      .scores = {plain ? arguments.scores.dense() : Column(), arguments.scores.present,
                 is_float(arguments.scores.type), direction == Direction::kAscending},
      .groups = {keys.first, arguments.group_ids.present},
      .wanted = {keys.second, arguments.groups.present},
      .all_groups = arguments.all_groups(),
      .k = arguments.depth()};
  if (residence && residence->is_invited()) {
    const top_k::Table table{job.scores, job.groups, arguments.object_ids.stored(),
                             plain ? Column() : arguments.scores.stored()};
    if (residence->keep(table, plain) && look_up(*residence, call, rows, arguments))
      return call.finish(0);
  }

  if (!plain || !keys.own_bytes) call.keep_off_gpu();
  PickWriter writer(rows, arguments, ordering);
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
