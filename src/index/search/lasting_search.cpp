#include "index/search/lasting_search.h"

namespace pgk::index {

LastingSearch::LastingSearch(Pages& pages, const Contents& contents, Question& question,
                             const Request& request, bool may_repeat)
    : pages_(pages),
      kind_(question.features.kind()),
      is_ordered_(request.is_ordered),
      may_repeat_(may_repeat),
      search_(pages, question, request) {
  try {
    search_.follow(contents);
  } catch (const PageReused&) {
    is_behind_ = true;
  }
}

std::optional<Hit> LastingSearch::next(const std::function<bool()>& must_pause) {
  while (true) {
    try {
      if (std::exchange(is_behind_, false)) search_.follow({pages_, kind_});
      const std::optional<Hit> hit = search_.next(must_pause);
      if (!hit || may_repeat_ || is_new(*hit)) return hit;
    } catch (const PageReused&) {
      is_behind_ = has_been_behind_ = true;
    }
  }
}

bool LastingSearch::is_new(const Hit& hit) {
  if (is_ordered_ && hit.score > last_score_) return false;
  if (is_ordered_ && hit.score < last_score_) {
    last_score_ = hit.score;
    given_.clear();
  }
  if (has_been_behind_ && given_.contains(hit.row)) return false;
  given_.add(hit.row);
  return true;
}

}  // namespace pgk::index
