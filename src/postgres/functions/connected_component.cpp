// The window function connected_component: a union-find over the ids of a partition's edges.
#include <array>

#include "postgres/support/growing_array.h"
#include "postgres/support/versions.h"
#include "postgres/values/anonymous_rows.h"
#include "postgres/values/ordering.h"
#include "postgres/values/type.h"
#include "search/components.h"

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

struct Slot {
  uint32_t node;
  uint32_t hash : 31;
  uint32_t status : 1;
};

// The table reads each slot's hash as it grows, which can so be cancelled.
Slot* interruptibly(Slot* slot) {
  CHECK_FOR_INTERRUPTS();
  return slot;
}

// kNone, as the other, stands for any id.
bool is_same_id(void* nodes, uint32_t node, uint32_t other);

#define SH_PREFIX slots
#define SH_ELEMENT_TYPE Slot
#define SH_KEY_TYPE uint32_t
#define SH_KEY node
#define SH_HASH_KEY(table, node) 0  // it is always given
#define SH_EQUAL(table, a, b) is_same_id((table)->private_data, a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) interruptibly(slot)->hash
#define SH_FILLFACTOR 0.75
#define SH_USE_NONDEFAULT_ALLOCATOR
#define SH_SCOPE [[maybe_unused]] static inline
#define SH_DECLARE
#define SH_DEFINE
#include <lib/simplehash.h>

void* slots_allocate(slots_hash* /*table*/, Size bytes) {
  return allocate_zeroed<char>(bytes).data();
}
void slots_free(slots_hash* /*table*/, void* slots) { pfree(slots); }

// Numbers the distinct ids from 0, as they first come.
class Nodes {
 public:
  explicit Nodes(IdType& type) : type_(type), slots_(slots_create(CurrentMemoryContext, 8, this)) {}

  // Ends the numbering.
  std::span<Datum> release_ids() {
    slots_destroy(slots_);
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
    const uint32_t hash = type_.hash(id) & INT32_MAX;
    __builtin_prefetch(&slots_->data[hash & slots_->sizemask]);
    return hash;
  }

  // Once the slot has had time to arrive.
  void prefetch_id(uint32_t hash) const {
    if (const Slot* const slot = slots_lookup_hash(slots_, kNone, hash))
      __builtin_prefetch(&ids_[slot->node]);
  }

  uint32_t number(Datum id, uint32_t hash) {
    const uint32_t next = ids_.size();
    ids_.push_back(id);
    bool is_known = false;
    const uint32_t node = slots_insert_hash(slots_, next, hash, &is_known)->node;
    if (is_known) {
      ids_.shorten(next);
    } else {
      ids_[node] = datumCopy(id, type_.type.by_value, type_.type.length);
    }
    return node;
  }

 private:
  friend bool is_same_id(void* nodes, uint32_t node, uint32_t other) {
    const auto& [type, ids, slots] = *static_cast<Nodes*>(nodes);
    return other == kNone || ids[node] == ids[other] ||
           type.ordering.compare({ids[node], false}, {ids[other], false}) == 0;
  }

  IdType& type_;
  GrowingArray<Datum> ids_;
  slots_hash* slots_;
};

class Components {
 public:
  Components(WindowObject window, IdType& type) : nodes_(type) {
    read_edges(window);
    least_ = nodes_.release_ids();
    roots_ = allocate<uint32_t>(least_.size());
    call_cpp([&] { find_roots(); });
    find_least_ids(type.ordering);
  }

  NullableDatum least_id(size_t row) const {
    // Each step to a later row's answer is fetched a few rows before the next.
    if (const uint32_t node = node_of(row + 2 * kAhead); node != kNone)
      __builtin_prefetch(&roots_[node]);
    if (const uint32_t node = node_of(row + kAhead); node != kNone)
      __builtin_prefetch(&least_[roots_[node]]);
    if (node_of(row) == kNone) return {0, true};
    return {least_[roots_[node_of(row)]], false};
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

  void find_roots() const {
    Memory uncounted;
    const search::Components components(uncounted, roots_.size());
    for (size_t end = 0; end < ends_.size(); end += 2) {
      check_for_interrupts();
      for (const size_t later : {end + 2 * kAhead, end + 2 * kAhead + 1}) {
        if (later < ends_.size() && ends_[later] != kNone) components.prefetch(ends_[later]);
      }
      if (ends_[end] != kNone && ends_[end + 1] != kNone)
        components.merge(ends_[end], ends_[end + 1]);
    }
    for (uint32_t node = 0; node < roots_.size(); ++node) {
      check_for_interrupts();
      roots_[node] = components.root(node);
    }
  }

  void find_least_ids(Ordering& ordering) {
    for (uint32_t node = 0; node < roots_.size(); ++node) {
      CHECK_FOR_INTERRUPTS();
      if (node + kAhead < roots_.size()) __builtin_prefetch(&least_[roots_[node + kAhead]]);
      const uint32_t root = roots_[node];
      if (root != node && ordering.compare({least_[node], false}, {least_[root], false}) < 0)
        least_[root] = least_[node];
    }
  }

  Nodes nodes_;
  std::span<uint32_t> ends_;  // two nodes for each row; kNone for NULL
  std::span<uint32_t> roots_;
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
