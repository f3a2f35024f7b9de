// The aggregate that learns a TF-IDF model.
#include "engine/limits.h"
#include "postgres/functions/call_state.h"
#include "postgres/support/settings.h"
#include "postgres/values/texts.h"
#include "postgres/values/tfidf_json.h"
#include "postgres/values/words.h"

namespace pgk::postgres {
namespace {

// In a memory context, so that a hash aggregate can count it, and it needs no destructor.
class State final : private std::pmr::memory_resource {
 public:
  explicit State(MemoryContext context) : context_(context), census(*this) {}

  // Writing the model takes far more than counting does.
  void require_room() {
    constexpr size_t kBytesPerTrigram = 240;
    constexpr size_t kTrigramsBetweenChecks = 32768;
    if (census.size() < checked_trigrams_ + kTrigramsBetweenChecks) return;
    checked_trigrams_ = census.size();
    const size_t limit = engine_memory();
    if (census.size() * kBytesPerTrigram <= limit) return;
    ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
            errmsg("a model of %zu different trigrams needs more than the %zu MB that %s allows",
                   census.size(), limit / kMiB, engine::kMaxMemory),
            errhint("Raise %s, or learn from a sample of the texts.", engine::kMaxMemory));
  }

  // That of the first argument, or a new one.
  static State& of(FunctionCallInfo fcinfo) {
    if (!PG_ARGISNULL(0)) return *reinterpret_cast<State*>(PG_GETARG_POINTER(0));
    MemoryContext context = aggregate_context(fcinfo);
    return *new (MemoryContextAlloc(context, sizeof(State))) State(context);
  }

 private:
  void* do_allocate(size_t bytes, size_t /*alignment*/) override {
    void* const block =
        MemoryContextAllocExtended(context_, bytes, MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM);
    if (block == nullptr) throw std::bad_alloc();
    return block;
  }
  void do_deallocate(void* block, size_t /*bytes*/, size_t /*alignment*/) override { pfree(block); }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  MemoryContext context_;
  size_t checked_trigrams_ = 0;

 public:
  tfidf::Census census;
};

// A worker's state travels as these. The first is no trigram's, and counts the texts.
struct Count {
  tfidf::Trigram trigram;
  uint64_t having;
};

const tfidf::Census& census_of(FunctionCallInfo fcinfo) {
  return reinterpret_cast<const State*>(PG_GETARG_POINTER(0))->census;
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_learn_tfidf_add) {
  State& state = State::of(fcinfo);
  if (!PG_ARGISNULL(1)) {
    const Bytes folded = in_form(Form::kFolded, read_text(fcinfo, 1, "value"));
    call_cpp([&] {
      static std::vector<Symbol> letters;
      state.census.add_text(tfidf::spell({}, folded, letters));
    });
    state.require_room();
  }
  PG_RETURN_POINTER(&state);
}

PGK_SQL_FUNCTION(pg_kernels_learn_tfidf_serialize) {
  const tfidf::Census& census = census_of(fcinfo);
  const size_t size = VARHDRSZ + (1 + census.size()) * sizeof(Count);
  char* const bytes = static_cast<char*>(palloc(size));
  SET_VARSIZE(bytes, size);
  char* next = bytes + VARHDRSZ;
  const auto write = [&](tfidf::Trigram trigram, uint64_t having) {
    CHECK_FOR_INTERRUPTS();
    const Count count{trigram, having};
    memcpy(std::exchange(next, next + sizeof count), &count, sizeof count);
  };
  write(0, census.texts());
  census.for_each(write);
  PG_RETURN_POINTER(bytes);
}

// Only the combining function reads such a state, and takes it as it came.
PGK_SQL_FUNCTION(pg_kernels_learn_tfidf_deserialize) { PG_RETURN_POINTER(PG_GETARG_BYTEA_PP(0)); }

PGK_SQL_FUNCTION(pg_kernels_learn_tfidf_combine) {
  State& state = State::of(fcinfo);
  const Bytes bytes = PG_ARGISNULL(1) ? Bytes() : bytes_of(PG_GETARG_POINTER(1));
  call_cpp([&] {
    state.census.reserve(bytes.size() / sizeof(Count));
    for (size_t at = 0; at < bytes.size(); at += sizeof(Count)) {
      check_for_interrupts();
      Count count{};
      memcpy(&count, &bytes[at], sizeof count);
      at == 0 ? state.census.add_texts(count.having)
              : state.census.add_trigram(count.trigram, count.having);
    }
  });
  state.require_room();
  PG_RETURN_POINTER(&state);
}

PGK_SQL_FUNCTION(pg_kernels_learn_tfidf_final) {
  if (census_of(fcinfo).texts() == 0) PG_RETURN_NULL();
  return write_tfidf_model(census_of(fcinfo));
}

}  // namespace pgk::postgres
