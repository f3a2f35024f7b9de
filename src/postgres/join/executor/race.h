// Chooses between PostgreSQL's nested loop and the search, by the times that they take.
//
// No statistics say how many rows an index finds for each outer row, or how many candidates the
// conditions reject. So the search gets a budget: what it has saved over the loop so far, and a
// share of what the loop would take for the rows that are sure to be joined. It runs while that
// lasts, on ever more rows at once. Times are in seconds.
#pragma once

#include <chrono>
#include <optional>

#include "postgres/support/server.h"

namespace pgk::postgres::join {

class Race {
 public:
  // The rows that are left of the batch.
  struct Outlook {
    size_t rows;
    size_t sure_rows;  // those of them that no LIMIT will spare
    double inner_rows;
  };

  // `cost_for_each_row` is the loop's, if it can be trusted, or else 0.
  Race(Cost cost_for_each_row, bool may_search_slowly);

  // Whether to start on the inner side, which the planner has costed so; and whether to read on.
  bool affords_inner_side(Cost reading, const Outlook& outlook) const;
  bool affords_more_of_it(const Outlook& outlook) const;
  // With the inner side held. None if the loop should take the next rows.
  size_t rows_to_search(const Outlook& outlook) const;
  size_t rows_to_loop(const Outlook& outlook) const;

  enum class Step { kNone, kLoop, kReading, kSearch };
  // Ends the last step. Time counts for this one, except from pause() to resume().
  void begin(Step step, size_t rows = 0);
  void resume();
  void pause();

  void forget_inner_rows() { reading_ = {}; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Tally {
    double rows = 0;
    double seconds = 0;

    void add(Tally more) { *this = {rows + more.rows, seconds + more.seconds}; }
    double for_each_row() const { return rows > 0 ? seconds / rows : 0; }
  };

  double loop_seconds_each() const;
  double budget(const Outlook& outlook) const;
  bool has_search_won() const;
  bool has_search_lost() const;

  const double assumed_seconds_each_;
  const bool may_search_slowly_;
  Tally loop_, last_loop_;
  Tally search_, last_search_;  // the first with the time to read the inner side
  Tally reading_;               // of the inner rows that are held, without the wait for the first

  Step step_ = Step::kNone;
  Tally current_;
  bool is_timed_ = false;
  std::optional<Clock::time_point> resumed_;
};

}  // namespace pgk::postgres::join
