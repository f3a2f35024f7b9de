#include "postgres/functions/edges.h"

#include <array>

#include "postgres/support/growing_array.h"
#include "postgres/values/anonymous_rows.h"
#include "runtime/fetch_ahead.h"

namespace pgk::postgres {
namespace {

// Ids are read this many at a time, so that the misses of their look-ups overlap.
constexpr size_t kBatch = 64;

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

  uint32_t hash(Datum id) const {
    const uint32_t hash = type_.hash(id) & INT32_MAX;
    fetch_ahead(&slots_->data[hash & slots_->sizemask]);
    return hash;
  }

  // Once the slot has had time to arrive.
  void prefetch_id(uint32_t hash) const {
    if (const Slot* const slot = slots_lookup_hash(slots_, kNone, hash))
      fetch_ahead(&ids_[slot->node]);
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

}  // namespace

IdType::IdType(FunctionCallInfo call)
    : type(get_fn_expr_argtype(call->flinfo, 0)),
      collation(call->fncollation),
      ordering(type.oid, collation) {
  if (!is_anonymous(type.oid)) fmgr_info(hash_function_of(type.oid)->fn_oid, &hash_function);
}

uint32_t IdType::hash(Datum id) {
  return is_anonymous(type.oid) ? hash_anonymous(id, type.oid)
                                : DatumGetUInt32(FunctionCall1Coll(&hash_function, collation, id));
}

Edges read_edges(WindowObject window, size_t rows, IdType& type, Callback<const WindowRow&> use) {
  Nodes nodes(type);
  const std::span<uint32_t> ends = allocate<uint32_t>(2 * rows);
  MemoryContext batch_memory =
      AllocSetContextCreate(CurrentMemoryContext, "edges", ALLOCSET_DEFAULT_SIZES);
  for (size_t first = 0; first < ends.size(); first += kBatch) {
    CHECK_FOR_INTERRUPTS();
    const size_t count = std::min(kBatch, ends.size() - first);
    std::array<NullableDatum, kBatch> ids;
    std::array<uint32_t, kBatch> hashes;
    MemoryContext caller = MemoryContextSwitchTo(batch_memory);
    for (size_t i = 0; i < count; i += 2) {
      const WindowRow row(window, (first + i) / 2);
      for (const int end : {0, 1}) {
        const NullableDatum id = ids[i + end] = row.id(end, type.type);
        if (!id.isnull) hashes[i + end] = nodes.hash(id.value);
      }
      use(row);
    }
    MemoryContextSwitchTo(caller);
    for (size_t i = 0; i < count; ++i) {
      if (!ids[i].isnull) nodes.prefetch_id(hashes[i]);
    }
    for (size_t i = 0; i < count; ++i)
      ends[first + i] = ids[i].isnull ? kNone : nodes.number(ids[i].value, hashes[i]);
    MemoryContextReset(batch_memory);
  }
  MemoryContextDelete(batch_memory);
  return {ends, nodes.release_ids()};
}

}  // namespace pgk::postgres
