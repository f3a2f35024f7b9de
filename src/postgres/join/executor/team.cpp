#include "postgres/join/executor/team.h"

#include <numeric>

#include "postgres/engine/search_session.h"

namespace pgk::postgres::join {
namespace {

enum Phase {
  kReadInner,
  kSizeInner,
  kCopyInner,
  kRankInner,
  kPlaceInner,
  kReadOuter,
  kSizeOuter,
  kCopyOuter,
  kAwaitTargets
};

// Fewer are quickly prepared, and searched as quickly in any share of the queries.
constexpr size_t kFewestToShare = 32768;

// The search takes queries in this order, and is the quicker the more alike its neighbours are.
constexpr size_t kLongestBucket = 63;
constexpr size_t kBuckets = (kLongestBucket + 1) * kByteValues;

size_t bucket_of(const SearchKey& key, size_t row) {
  if (key.block != 0) return key.block % kBuckets;
  if (key.text.empty()) return row % kBuckets;
  // Texts of a wide script all begin with one byte.
  const uint8_t initial = key.text[key.text[0] >= 0x80 && key.text.size() > 1 ? 1 : 0];
  return std::min(key.text.size(), kLongestBucket) * kByteValues + initial;
}

}  // namespace

struct Team::Part {
  std::array<Extent, 2> extents;
  bool is_cut_short;
  bool has_file;
};

struct Team::State {
  Barrier barrier;
  SharedFileSet files;
  dsm_handle segment;
  std::array<SharedMemory::Name, 2> names;
  int size;
  std::array<char, 40> token;
  pg_atomic_uint32 readers;
  pg_atomic_uint32 enrolled;
  bool is_in_memory;
  bool has_room_for_outer;
  slock_t lock;
  SearchTotals totals;
};

size_t Team::state_bytes(int workers) {
  return MAXALIGN(sizeof(State)) + (workers + 1) * sizeof(Part);
}

int Team::size() const { return state_->size; }

std::span<Team::Part> Team::parts() const {
  return {reinterpret_cast<Part*>(reinterpret_cast<char*>(state_) + MAXALIGN(sizeof(State))),
          static_cast<size_t>(size())};
}

// The leader's number is -1.
Team::Part& Team::own_part() const { return parts()[ParallelWorkerNumber + 1]; }

void Team::found(void* state, const ParallelContext& context) {
  if (context.seg == nullptr) return;
  state_ =
      new (state) State{.segment = dsm_segment_handle(context.seg), .size = context.nworkers + 1};
  SharedFileSetInit(&state_->files, context.seg);
  SpinLockInit(&state_->lock);
  begin_again();
  call_cpp(start_engine);
}

void Team::begin_again() {
  if (!exists()) return;
  SharedFileSetDeleteAll(&state_->files);
  BarrierInit(&state_->barrier, 0);
  pg_atomic_init_u32(&state_->readers, 0);
  pg_atomic_init_u32(&state_->enrolled, 0);
  std::ranges::fill(parts(), Part{});
  uint64 random = 0;
  if (!pg_strong_random(&random, sizeof(random))) elog(ERROR, "could not generate a token");
  pg_snprintf(state_->token.data(), state_->token.size(), UINT64_FORMAT, random);
  for (const SideIndex side : {kOuter, kInner}) {
    if (!shared_[side].create())
      ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
              errmsg("could not create memory for a parallel Fuzzy Join: %m"));
    state_->names[side] = shared_[side].name();
  }
}

void Team::join(void* state) {
  state_ = static_cast<State*>(state);
  SharedFileSetAttach(&state_->files, dsm_find_mapping(state_->segment));
  sits_out_ =
      !shared_[kOuter].open(state_->names[kOuter]) || !shared_[kInner].open(state_->names[kInner]);
  if (sits_out_ && !parallel_leader_participation) {
    ereport(ERROR, errcode_for_file_access(),
            errmsg("could not open the memory of a parallel Fuzzy Join: %m"),
            errhint("Turn on parallel_leader_participation."));
  }
}

void Team::disband() {
  if (!exists()) return;
  SpinLockAcquire(&state_->lock);
  const SearchTotals totals = state_->totals;
  SpinLockRelease(&state_->lock);
  of_workers_ = of_workers_ + totals;
  state_ = nullptr;
}

void Team::add_totals(const SearchTotals& own) const {
  if (!exists() || !IsParallelWorker()) return;
  SpinLockAcquire(&state_->lock);
  state_->totals = state_->totals + own;
  SpinLockRelease(&state_->lock);
}

// A process that comes late passes over the phases that are done, with no rows of its own.
template <class Work>
void Team::in_phase(int phase, const Work& work) {
  if (BarrierPhase(&state_->barrier) != phase) return;
  work();
  is_elected_ = BarrierArriveAndWait(&state_->barrier, PG_WAIT_EXTENSION);
}

Extent Team::extent_before(SideIndex side, size_t member) const {
  Extent sum;
  for (const Part& part : parts().first(member)) sum = sum + part.extents[side];
  return sum;
}

HeldRows Team::view_of(SideIndex side) {
  HeldRows all = (side == kOuter ? outer_ : inner_).rows().empty_twin();
  all.borrow(shared_[side].map(all.bytes_for(whole(side))), whole(side));
  return all;
}

void Team::gather_inner() {
  BarrierAttach(&state_->barrier);
  is_elected_ = reads_inner_ = false;
  in_phase(kReadInner, [&] {
    reads_inner_ = plan_.splits_inner || pg_atomic_fetch_add_u32(&state_->readers, 1) == 0;
    if (!reads_inner_) return;
    parts_.complete_first_part();
    own_part() = {{Extent(), inner_.rows().extent()}, parts_.state() == InnerRows::kInParts};
  });
  in_phase(kSizeInner, [&] {
    if (!is_elected_) return;
    state_->is_in_memory = std::ranges::none_of(parts(), &Part::is_cut_short) &&
                           memory_.may_share(whole(kInner)) &&
                           shared_[kInner].resize(inner_.rows().bytes_for(whole(kInner)));
  });
  state_->is_in_memory ? gather_in_memory() : gather_in_files();
}

void Team::gather_in_memory() {
  HeldRows all = view_of(kInner);
  HeldRows& own = inner_.rows();
  const size_t member = &own_part() - parts().data();
  const Extent before = extent_before(kInner, member);
  in_phase(kCopyInner, [&] { own.copy_to(all, before); });
  std::span<uint32_t> places;
  in_phase(kRankInner, [&] {
    if (!order_.exists() || own.size() == all.size()) return;
    places =
        order_.places_of(all,
                         create_each<Range>(parts().size(),
                                            [&](size_t i) {
                                              return Range::of(extent_before(kInner, i).rows,
                                                               extent_before(kInner, i + 1).rows);
                                            }),
                         member);
  });
  in_phase(kPlaceInner, [&] {
    if (!places.empty()) own.copy_to(all, before, places);
  });
  const size_t own_bytes = inner_.bytes();
  own.release();
  own = all;
  own.take_stock();
  inner_.answer_for(own_bytes);
  inner_.leave_child(nullptr);
  parts_.begin_again(InnerRows::kWhole);
}

void Team::gather_in_files() {
  auto* const files = create<SharedFiles>(&state_->files, inner_.make_slot(TTSOpsMinimalTuple));
  in_phase(kCopyInner, [&] {
    if (!reads_inner_) return;
    own_part().has_file = true;
    files->begin_writing(static_cast<int>(&own_part() - parts().data()));
    inner_.write_all(*files);
    files->close();
  });
  List* numbers = NIL;
  for (int member = 0; member < size(); ++member) {
    if (parts()[member].has_file) numbers = lappend_int(numbers, member);
  }
  files->begin_reading(numbers);
  inner_.leave_child(files);
  parts_.begin_again(InnerRows::kToCome);
}

const char* Team::token() const {
  return state_->is_in_memory && whole(kInner).rows >= kFewestToShare
             ? pstrdup(state_->token.data())
             : "";
}

bool Team::may_exchange() const {
  return *token() != '\0' && BarrierPhase(&state_->barrier) == kReadOuter;
}

bool Team::enrol() {
  place_ = static_cast<int>(pg_atomic_fetch_add_u32(&state_->enrolled, 1));
  return place_ == 0;
}

void Team::exchange_outer() {
  HeldRows& own = outer_.rows();
  in_phase(kReadOuter, [&] { own_part().extents[kOuter] = own.extent(); });
  in_phase(kSizeOuter, [&] {
    if (!is_elected_) return;
    state_->has_room_for_outer = whole(kOuter).rows > own.size() &&
                                 whole(kOuter).text_bytes < kMaxEntries &&
                                 shared_[kOuter].resize(own.bytes_for(whole(kOuter)));
  });
  if (!state_->has_room_for_outer) return;
  HeldRows all = view_of(kOuter);
  in_phase(kCopyOuter,
           [&] { own.copy_to(all, extent_before(kOuter, &own_part() - parts().data())); });
  own.clear();
  take_own_share(all);
  shared_[kOuter].unmap();
}

void Team::await_targets(Searcher& searcher) {
  in_phase(kAwaitTargets, [&] { searcher.wait_until_prepared(); });
}

// The rows in the order of their buckets are cut into equal shares.
void Team::take_own_share(const HeldRows& all) {
  const std::span<uint32_t> next = allocate_zeroed<uint32_t>(kBuckets);
  const std::span<uint16_t> buckets = allocate<uint16_t>(all.size());
  for (size_t row = 0; row < all.size(); ++row)
    ++next[buckets[row] = bucket_of(all.key_of(row), row)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  const size_t members = pg_atomic_read_u32(&state_->enrolled);
  const Range share =
      Range::of(all.size() * size_t(place_) / members, all.size() * size_t(place_ + 1) / members);
  for (size_t row = 0; row < all.size(); ++row) {
    if (share.contains(next[buckets[row]]++)) outer_.adopt(all, row);
  }
  outer_.rows().pad_slices();
  pfree(buckets.data());
  pfree(next.data());
}

void Team::leave() {
  if (BarrierDetach(&state_->barrier)) shared_[kOuter].resize(0);
}

}  // namespace pgk::postgres::join
