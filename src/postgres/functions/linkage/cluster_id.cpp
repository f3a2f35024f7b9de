// The window function cluster_id.
#include "postgres/functions/call_state.h"
#include "postgres/functions/edges.h"
#include "postgres/functions/linkage/gathered_rows.h"
#include "postgres/values/options.h"

namespace pgk::postgres {
namespace {

constexpr const char* kFunction = "cluster_id";

class Clusters {
 public:
  Clusters(WindowObject window, IdType& type) {
    const size_t rows = count_rows(window, kFunction);
    const std::span<double> probabilities = allocate<double>(rows);
    double* next = probabilities.data();
    edges_ = read_edges(window, rows, type,
                        [&](const WindowRow& row) { *next++ = probability_of(row); });
    number_in_order(type.ordering);
    GrowingArray<linkage::Link> links;
    for (size_t row = 0; row < rows; ++row) {
      CHECK_FOR_INTERRUPTS();
      const auto [a, b] = std::minmax(edges_.ends[2 * row], edges_.ends[2 * row + 1]);
      if (a != b && b != kNone && probabilities[row] >= linkage::kEvenOdds)
        links.push_back({a, b, probabilities[row]});
    }
    pfree(probabilities.data());
    SqlCall call(kFunction);
    call.keep_off_gpu("this function has no GPU kernel");
    clusters_ = run_linkage(call, linkage::AverageLinkJob{links.items(),
                                                          static_cast<uint32_t>(order_.size())})
                    .next<uint32_t>();
    links.release();
    call.finish(0);
  }

  NullableDatum of(size_t row) const {
    const uint32_t node = edges_.ends[2 * row];
    return node == kNone ? NullableDatum{0, true}
                         : NullableDatum{edges_.ids[order_[clusters_[node]]], false};
  }

 private:
  static double probability_of(const WindowRow& row) {
    const NullableDatum given = row.argument(2);
    return given.isnull ? 0 : float_option(given, "probability", 0, 1);
  }

  // So that the ids, and not the order of the rows, break ties.
  void number_in_order(Ordering& ordering) {
    order_ = allocate<uint32_t>(edges_.ids.size());
    std::iota(order_.begin(), order_.end(), 0);
    ordering.sort(order_, edges_.ids.data());
    const std::span<uint32_t> ranks = allocate<uint32_t>(order_.size());
    for (uint32_t rank = 0; rank < order_.size(); ++rank) {
      CHECK_FOR_INTERRUPTS();
      ranks[order_[rank]] = rank;
    }
    for (uint32_t& end : edges_.ends) {
      CHECK_FOR_INTERRUPTS();
      if (end != kNone) end = ranks[end];
    }
    pfree(ranks.data());
  }

  Edges edges_;
  std::span<uint32_t> order_;  // for each node, the place of its id
  std::span<const uint32_t> clusters_;
};

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_cluster_id) {
  return answer_row<Clusters>(fcinfo, state_of_call<IdType>(fcinfo, fcinfo));
}

}  // namespace pgk::postgres
