#include "measures/record/lists/route.h"

#include <numeric>

namespace pgk::record::lists {
namespace {

class Router {
 public:
  Router(const Reaches& reaches, const Progress& progress, int allowed, const Prices& prices)
      : route{progress.depths},
        reaches_(reaches),
        start_(progress),
        prices_(prices),
        lacking_(std::accumulate(progress.losses.begin(), progress.losses.end(), allowed + 1,
                                 std::minus())) {}

  // Takes the most loss for its price, of no more than is lacking.
  bool deepen(double most_seconds) {
    Change best{.loss = 0, .seconds = 1};
    for (size_t field = 0; field < kListedFields; ++field) {
      for (size_t depth = route.depths[field] + 1; depth < reaches_[field].size(); ++depth) {
        const Change change = change_to(field, depth);
        if (route.seconds + change.seconds > most_seconds) break;
        if (std::min(change.loss, lacking_) * best.seconds >
            std::min(best.loss, lacking_) * change.seconds)
          best = change;
      }
    }
    if (best.loss > 0) apply(best);
    return best.loss > 0;
  }

  // Gives up the dearest levels that later ones have made needless.
  bool trim() {
    Change best{};
    for (size_t field = 0; field < kListedFields; ++field) {
      for (size_t depth = start_.depths[field]; depth < route.depths[field]; ++depth) {
        const Change change = change_to(field, depth);
        if (change.loss >= lacking_ && change.seconds < best.seconds) best = change;
      }
    }
    if (best.seconds < 0) apply(best);
    return best.seconds < 0;
  }

  bool is_complete() const { return lacking_ <= 0; }

  Route route;

 private:
  struct Change {
    size_t field;
    size_t depth;
    int loss;
    double seconds;
  };

  Change change_to(size_t field, size_t depth) const {
    const std::span<const Reach> reach = reaches_[field];
    const Reach& start = reach[start_.depths[field]];
    const Reach& now = reach[route.depths[field]];
    const Loss known = start_.losses[field];
    return {field, depth, std::max(reach[depth].loss, known) - std::max(now.loss, known),
            prices_.between(start, reach[depth]) - prices_.between(start, now)};
  }

  void apply(const Change& change) {
    route.depths[change.field] = change.depth;
    route.seconds += change.seconds;
    lacking_ -= change.loss;
  }

  const Reaches& reaches_;
  const Progress& start_;
  const Prices& prices_;
  int lacking_;  // of a loss that is more than allowed
};

}  // namespace

Route find_route(const Reaches& reaches, const Progress& progress, int allowed,
                 const Prices& prices, double most_seconds) {
  Router router(reaches, progress, allowed, prices);
  while (!router.is_complete()) {
    if (!router.deepen(most_seconds)) return router.route;
  }
  while (router.trim()) {
  }
  router.route.is_complete = true;
  return router.route;
}

}  // namespace pgk::record::lists
