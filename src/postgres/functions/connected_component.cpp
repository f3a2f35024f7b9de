// The window function connected_component: a union-find over the ids of a partition's edges.
#include "postgres/functions/call_state.h"
#include "postgres/functions/edges.h"
#include "runtime/fetch_ahead.h"
#include "search/components.h"

namespace pgk::postgres {
namespace {

constexpr size_t kAhead = 16;

class Components {
 public:
  Components(WindowObject window, IdType& type) {
    const Edges edges = read_edges(window, count_rows(window, "connected_component"), type,
                                   [](const WindowRow& /*row*/) {});
    ends_ = edges.ends;
    least_ = edges.ids;
    roots_ = allocate<uint32_t>(least_.size());
    call_cpp([&] { find_roots(); });
    find_least_ids(type.ordering);
  }

  NullableDatum of(size_t row) const {
    // Each step to a later row's answer is fetched a few rows before the next.
    if (const uint32_t node = node_of(row + 2 * kAhead); node != kNone) fetch_ahead(&roots_[node]);
    if (const uint32_t node = node_of(row + kAhead); node != kNone)
      fetch_ahead(&least_[roots_[node]]);
    if (node_of(row) == kNone) return {0, true};
    return {least_[roots_[node_of(row)]], false};
  }

 private:
  uint32_t node_of(size_t row) const {
    return 2 * row < ends_.size() ? std::min(ends_[2 * row], ends_[2 * row + 1]) : kNone;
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
      if (node + kAhead < roots_.size()) fetch_ahead(&least_[roots_[node + kAhead]]);
      const uint32_t root = roots_[node];
      if (root != node && ordering.compare({least_[node], false}, {least_[root], false}) < 0)
        least_[root] = least_[node];
    }
  }

  std::span<uint32_t> ends_;  // two nodes for each row; kNone for NULL
  std::span<uint32_t> roots_;
  std::span<Datum> least_;  // for each root, the least id; for other nodes, their own
};

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_connected_component) {
  return answer_row<Components>(fcinfo, state_of_call<IdType>(fcinfo, fcinfo));
}

}  // namespace pgk::postgres
