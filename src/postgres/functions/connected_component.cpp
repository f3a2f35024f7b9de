// The window function connected_component: a union-find over the ids of a partition's edges.
#include <array>
#include <numeric>

#include "postgres/support/growing_array.h"
#include "postgres/support/versions.h"
#include "postgres/values/anonymous_rows.h"
#include "postgres/values/ordering.h"
#include "postgres/values/type.h"
#include "runtime/portable.h"

namespace pgk::postgres {
namespace {

// Ids are read this many at a time, so that the misses of their look-ups overlap.
constexpr size_t kBatch = 64;
constexpr size_t kAhead = 16;

// What a query needs to know of the ids' type.
struct IdType {
  IdType(Oid oid, Oid collation) : type(oid), collation(collation), ordering(oid, collation) {
    if (!is_anonymous(oid)) fmgr_info(hash_function_of(oid)->fn_oid, &hash_function);
  }

  uint32_t hash(Datum id) {
    return is_anonymous(type.oid)
               ? hash_anonymous(id, type.oid)
               : DatumGetUInt32(FunctionCall1Coll(&hash_function, collation, id));
  }

  Type type;
  Oid collation;
  Ordering ordering;
  FmgrInfo hash_function{};
};

// Numbers the distinct ids from 0, as they first come.
class Nodes {
 public:
  explicit Nodes(IdType& type) : type_(type), slots_(allocate_zeroed<Slot>(16)) {}

  size_t size() const { return ids_.size(); }
  // Ends the numbering.
  std::span<Datum> release_ids() {
    pfree(slots_.data());
    return ids_.items();
  }

  // Ends are numbered through the partition, two to a row. The value is a copy, since the next row
  // may take its own row's place.
  NullableDatum read(WindowObject window, size_t end) const {
    NullableDatum id{};
    bool is_outside = false;
    id.value =
        WinGetFuncArgInPartition(window, static_cast<int>(end % 2), static_cast<int>(end / 2),
                                 WINDOW_SEEK_HEAD, false, &id.isnull, &is_outside);
    if (id.isnull || type_.type.by_value) return id;
    id = with_literals_as_texts(id, type_.type.oid);
    return {type_.type.length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(id.value))
                                    : datumCopy(id.value, false, type_.type.length),
            false};
  }

  uint32_t hash(Datum id) const {
    const uint32_t hash = type_.hash(id);
    __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]);
    return hash;
  }

  // Once the slot has had time to arrive.
  void prefetch_id(uint32_t hash) const {
    const Slot& slot = find(hash, [&](const Slot& taken) { return taken.hash == hash; });
    if (slot.next_node != 0) __builtin_prefetch(&ids_[slot.next_node - 1]);
  }

  uint32_t number(Datum id, uint32_t hash) {
    Slot& slot = find(hash, [&](const Slot& taken) {
      if (taken.hash != hash) return false;
      const Datum known = ids_[taken.next_node - 1];
      return known == id || type_.ordering.compare({known, false}, {id, false}) == 0;
    });
    if (slot.next_node != 0) return slot.next_node - 1;
    ids_.push_back(datumCopy(id, type_.type.by_value, type_.type.length));
    slot = {hash, static_cast<uint32_t>(size())};
    if (4 * size() > 3 * slots_.size()) grow();
    return size() - 1;
  }

 private:
  struct Slot {
    uint32_t hash;
    uint32_t next_node;  // the node's number and 1, so that 0 is a free slot
  };

  // The first that is free or wanted.
  template <class IsWanted>
  Slot& find(uint32_t hash, const IsWanted& is_wanted) const {
    for (size_t place = hash;; ++place) {
      Slot& slot = slots_[place & (slots_.size() - 1)];
      if (slot.next_node == 0 || is_wanted(slot)) return slot;
    }
  }

  void grow() {
    const std::span<Slot> old = std::exchange(slots_, allocate_zeroed<Slot>(2 * slots_.size()));
    for (const Slot& slot : old) {
      CHECK_FOR_INTERRUPTS();
      if (slot.next_node != 0) find(slot.hash, [](const Slot&) { return false; }) = slot;
    }
    pfree(old.data());
  }

  IdType& type_;
  std::span<Slot> slots_;
  GrowingArray<Datum> ids_;
};

class Components {
 public:
  Components(WindowObject window, IdType& type) : nodes_(type) {
    read_edges(window);
    least_ = nodes_.release_ids();
    parents_ = allocate<uint32_t>(nodes_.size());
    std::iota(parents_.begin(), parents_.end(), 0);
    for (size_t end = 0; end < ends_.size(); end += 2) {
      CHECK_FOR_INTERRUPTS();
      for (const size_t later : {end + 2 * kAhead, end + 2 * kAhead + 1}) {
        if (later < ends_.size() && ends_[later] != kNone)
          __builtin_prefetch(&parents_[ends_[later]]);
      }
      if (ends_[end] != kNone && ends_[end + 1] != kNone) unite(ends_[end], ends_[end + 1]);
    }
    find_least_ids(type.ordering);
  }

  NullableDatum least_id(size_t row) const {
    // Each step to a later row's answer is fetched a few rows before the next.
    if (const uint32_t node = node_of(row + 2 * kAhead); node != kNone)
      __builtin_prefetch(&parents_[node]);
    if (const uint32_t node = node_of(row + kAhead); node != kNone)
      __builtin_prefetch(&least_[parents_[node]]);
    if (node_of(row) == kNone) return {0, true};
    return {least_[parents_[node_of(row)]], false};
  }

 private:
  uint32_t node_of(size_t row) const {
    return 2 * row < ends_.size() ? std::min(ends_[2 * row], ends_[2 * row + 1]) : kNone;
  }

  void read_edges(WindowObject window) {
    const int64 rows = WinGetPartitionRowCount(window);
    if (rows > INT_MAX) {
      ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
              errmsg("connected_component takes at most %d rows in a partition", INT_MAX));
    }
    ends_ = allocate<uint32_t>(2 * rows);
    MemoryContext batch_memory = AllocSetContextCreate(
        CurrentMemoryContext, "connected_component ids", ALLOCSET_DEFAULT_SIZES);
    for (size_t first = 0; first < ends_.size(); first += kBatch) {
      CHECK_FOR_INTERRUPTS();
      const size_t count = std::min(kBatch, ends_.size() - first);
      std::array<NullableDatum, kBatch> ids;
      std::array<uint32_t, kBatch> hashes;
      MemoryContext caller = MemoryContextSwitchTo(batch_memory);
      for (size_t i = 0; i < count; ++i) {
        ids[i] = nodes_.read(window, first + i);
        if (!ids[i].isnull) hashes[i] = nodes_.hash(ids[i].value);
      }
      MemoryContextSwitchTo(caller);
      for (size_t i = 0; i < count; ++i) {
        if (!ids[i].isnull) nodes_.prefetch_id(hashes[i]);
      }
      for (size_t i = 0; i < count; ++i)
        ends_[first + i] = ids[i].isnull ? kNone : nodes_.number(ids[i].value, hashes[i]);
      MemoryContextReset(batch_memory);
    }
    MemoryContextDelete(batch_memory);
  }

  // Halves the path as it goes, which keeps a chain as shallow as a star.
  uint32_t root_of(uint32_t node) const {
    while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
    return node;
  }

  // A node's parent never comes after it.
  void unite(uint32_t a, uint32_t b) const {
    const auto [earlier, later] = std::minmax({root_of(a), root_of(b)});
    parents_[later] = earlier;
  }

  // Also makes each node's parent its root.
  void find_least_ids(Ordering& ordering) {
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      CHECK_FOR_INTERRUPTS();
      if (node + kAhead < parents_.size()) {
        __builtin_prefetch(&parents_[parents_[node + kAhead]]);
        __builtin_prefetch(&least_[parents_[node + kAhead]]);
      }
      const uint32_t root = parents_[node] = parents_[parents_[node]];
      if (root != node && ordering.compare({least_[node], false}, {least_[root], false}) < 0)
        least_[root] = least_[node];
    }
  }

  Nodes nodes_;
  std::span<uint32_t> ends_;  // two nodes for each row; kNone for NULL
  std::span<uint32_t> parents_;
  std::span<Datum> least_;  // for each root, the least id; for other nodes, their own
};

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_connected_component) {
  FmgrInfo& function = *fcinfo->flinfo;
  if (function.fn_extra == nullptr) {
    MemoryContext caller = MemoryContextSwitchTo(function.fn_mcxt);
    function.fn_extra = create<IdType>(get_fn_expr_argtype(&function, 0), PG_GET_COLLATION());
    MemoryContextSwitchTo(caller);
  }
  refuse_null_treatment(fcinfo);
  WindowObject window = PG_WINDOW_OBJECT();
  void* const own_memory = WinGetPartitionLocalMemory(window, sizeof(void*));
  Components*& components = *static_cast<Components**>(own_memory);
  if (components == nullptr) {
    MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(own_memory));
    components = create<Components>(window, *static_cast<IdType*>(function.fn_extra));
    MemoryContextSwitchTo(caller);
  }
  const NullableDatum least = components->least_id(WinGetCurrentPosition(window));
  fcinfo->isnull = least.isnull;
  return least.value;
}

}  // namespace pgk::postgres
