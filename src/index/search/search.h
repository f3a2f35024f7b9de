// Finds the rows that reach a cutoff, or all rows from the best score down, or both.
#pragma once

#include <functional>
#include <limits>

#include "index/contents.h"
#include "index/search/stripe_search.h"

namespace pgk::index {

// The scores of rows that have none. A text that is too long to score reaches no cutoff, and in an
// order it comes after all that have a score.
constexpr double kNullFirstScore = std::numeric_limits<double>::max();
constexpr double kNullLastScore = std::numeric_limits<double>::lowest();
constexpr double kTooLongScore = kNullLastScore / 2;
// For a function that scores any text, whose caller must then do so.
constexpr double kTooLongFirstScore = kNullFirstScore / 2;

struct Request {
  bool is_ordered;
  double cutoff;                     // within the measure's range
  std::optional<double> null_score;  // none leaves out all rows that have no score
  size_t memory;                     // for the texts that are scored but not yet due
  bool puts_too_long_first = false;
  std::optional<Tenant> tenant = {};  // none for all
};

struct Hit {
  double score;
  Row row;
};

class Search {
 public:
  // It has no rows until it follows some contents.
  Search(Pages& pages, Question& question, const Request& request)
      : pages_(pages), question_(question), request_(request) {}

  // Goes on in the segments that the contents still have, forgets the others, and begins on those
  // that are new and on the pending rows. That also mends the search after a PageReused.
  void follow(const Contents& contents);

  // None at the end. Also none, for now, if `must_pause` says so after some of the work.
  std::optional<Hit> next(const std::function<bool()>& must_pause = {});

 private:
  // Texts that have not been scored, or whose scores were dropped.
  struct Cell {
    enum class Holds : uint8_t { kStripe, kRun, kDropped };

    double bound;
    Holds holds;
    uint32_t stripe;
    Run run = {.prefix = measures::TextMeasure::kLongestPrefix};
    int most_shared = 0;  // the run's texts that share more are done

    bool operator<(const Cell& other) const {
      return bound != other.bound ? bound < other.bound : run.prefix < other.run.prefix;
    }
  };

  struct Scored {
    double score;
    uint32_t stripe;  // kNone for a pending row
    uint32_t text;    // or that row's number

    bool operator<(const Scored& other) const { return score < other.score; }
  };

  struct StripeState {
    Owner owner;
    Block root;
    std::unique_ptr<StripeSearch> search = {};
    std::vector<bool> is_dropped = {};
    std::optional<double> best_dropped = {};
  };

  void forget_all_but(const std::vector<Owner>& owners);
  bool is_wanted(Tenant tenant) const { return request_.tenant.value_or(tenant) == tenant; }
  void add_pending(const Posting& posting);
  void add_segment(const Segment& segment);
  void add_cell(const Cell& cell);
  void add_scored(Scored scored);
  void add_unscored(uint32_t size, uint32_t stripe, uint32_t text);

  std::optional<Scored> next_text(const std::function<bool()>& must_pause);
  void open_stripe(uint32_t stripe);
  void score_to_cutoff(uint32_t stripe);
  void score_best_of(Cell cell);
  void score_dropped(const Cell& cell);
  void score_selected(uint32_t stripe);
  void drop_worse_half();

  Pages& pages_;
  Question& question_;
  Request request_;
  std::vector<Row> pending_rows_;
  std::vector<Owner> begun_;  // segments, in order
  std::vector<StripeState> stripes_;
  uint32_t last_opened_ = kNone;
  std::vector<Cell> cells_;     // a heap
  std::vector<Scored> scored_;  // a heap, if the search is ordered

  Scored current_{.stripe = kNone};
  Range unread_rows_{};
  std::vector<Row> rows_;  // of the current text, last first

  std::vector<Run> runs_;
  std::vector<uint16_t> selected_;
  std::vector<double> scores_;
};

}  // namespace pgk::index
