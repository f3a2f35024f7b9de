// Shares the time between a scan of the index and its rival. A run lasts until the next rescan.
//
// The index may spend a head start, and a share of what the rival is known to take. So however it
// fares, the two together take little longer than the rival alone. Times are in seconds.
#pragma once

#include <algorithm>
#include <utility>

namespace pgk::postgres::fuzzy {

class Referee {
 public:
  // For a table, with all its partitions and all its runs.
  static constexpr double kHeadStart = 0.003;

  explicit Referee(double head_start) : earned_(head_start) {}

  void begin_run() {
    if (run_.has_index_won && run_.rival > 0) trust_index();
    run_ = {.lent = std::min(trust_, longest_rival_ / 2)};
  }

  // The rival is sure to take that long in this run. If that is less than was thought, what the
  // index has spent too much becomes a debt.
  void expect_rival(double seconds) {
    const double before = known_rival();
    run_.expected = seconds;
    run_.advanced += kShare * (known_rival() - before);
    if (run_.advanced < 0) earned_ += std::exchange(run_.advanced, 0);
  }

  // How long each may go on now. It is the rival's turn if the index may not.
  double index_turn() const {
    return funds() >= kShortestTurn ? std::min(funds(), kLongestTurn) : 0;
  }
  double rival_turn() const {
    return known_rival() - run_.rival + (kShortestTurn - funds()) / kShare;
  }

  void charge_index(double seconds, bool has_answered) {
    const auto pay_from = [&](double& purse) {
      const double paid = std::min(purse, seconds);
      purse -= paid;
      seconds -= paid;
      return paid;
    };
    pay_from(run_.advanced);
    trust_ -= pay_from(run_.lent);
    earned_ -= seconds;
    run_.has_index_won = has_answered;
  }

  void credit_rival(double seconds) {
    const double before = known_rival();
    run_.rival += seconds;
    earned_ += kShare * (known_rival() - before);
    run_.has_index_won = false;
  }

  // Savings do not add up, so where the rival is quick the index is not even begun. This run's
  // stay, since a rival that finds no row cannot be stopped to give the index its turn.
  void note_rival_finished() {
    earned_ = std::min(earned_, kShare * run_.rival);
    trust_ = longest_rival_ = leverage_ = 0;
  }

 private:
  static constexpr double kShare = 0.25;
  // Beginning a search takes about this long.
  static constexpr double kShortestTurn = 0.0001;
  // So that what is expected of the rival is kept up to date.
  static constexpr double kLongestTurn = 0.0005;
  static constexpr double kMostLeverage = 16;

  struct Run {
    double rival;     // has spent
    double expected;  // of the rival
    double advanced;  // to the index on that account, and not yet spent
    double lent;      // what the index may yet take from trust_
    bool has_index_won;
  };

  double known_rival() const { return std::max(run_.rival, run_.expected); }
  double funds() const { return earned_ + run_.advanced + run_.lent; }

  // If the index wins run after run, the rival's time is the waste. So it runs ever more rarely.
  void trust_index() {
    trust_ += leverage_ * run_.rival;
    leverage_ = std::clamp(2 * leverage_, kShare, kMostLeverage);
    longest_rival_ = std::max(longest_rival_, run_.rival);
  }

  double earned_;  // below 0 after a step that took longer than it had
  Run run_{};

  // Since the rival last finished.
  double trust_ = 0;
  double leverage_ = 0;
  double longest_rival_ = 0;
};

}  // namespace pgk::postgres::fuzzy
