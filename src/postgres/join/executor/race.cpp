#include "postgres/join/executor/race.h"

#include <algorithm>
#include <utility>

namespace pgk::postgres::join {
namespace {

// Of the loop's time, what the search may waste; and what it may in any case.
constexpr double kShare = 0.25;
constexpr double kShareAfterLoss = 0.1;
constexpr double kFreeSeconds = 2e-3;

// Going by a scan under the default costs.
constexpr double kSecondsPerCost = 8e-6;
// The planner's cost of a loop is trusted only as far as this part of it.
constexpr double kTrustedPart = 0.25;
// For each inner row: to prepare it, and to be offered it as a candidate.
constexpr double kSecondsToPrepare = 200e-9;
constexpr double kSecondsToReject = 400e-9;

// Reading the inner side and preparing it, over reading it.
constexpr double kSetupPerReading = 3;
// The loop's time that a search with no rejections is expected to save.
constexpr double kSavedPart = 0.5;

// The loop runs for at least this part of the search's time.
constexpr double kSamplePart = 1.0 / 16;
constexpr double kFewestSampledRows = 3;
constexpr double kLongerThanHoldUps = 50e-3;

// Each try risks this part of the budget, and has up to so many times the last one's rows.
constexpr double kStakePart = 0.25;
constexpr double kGrowth = 8;
// A search that is this much quicker, on this many rows, is not worth the clock's time.
constexpr double kFarAhead = 64;
constexpr double kManyRows = 1000;

}  // namespace

Race::Race(Cost cost_for_each_row, bool may_search_slowly)
    : assumed_seconds_each_(cost_for_each_row * kSecondsPerCost * kTrustedPart),
      may_search_slowly_(may_search_slowly) {}

// The first rows find cold caches, and any may be held up.
double Race::loop_seconds_each() const {
  return loop_.rows == 0 ? assumed_seconds_each_
                         : std::min(loop_.for_each_row(), last_loop_.for_each_row());
}

double Race::budget(const Outlook& outlook) const {
  const auto sure = static_cast<double>(outlook.sure_rows);
  const double saved_rows = search_.rows + (may_search_slowly_ ? 0 : kSavedPart * sure);
  const double share = has_search_lost() ? kShareAfterLoss : kShare;
  double allowed = loop_seconds_each() * (share * (loop_.rows + search_.rows + sure) + saved_rows);
  // A few rows that were held up must not pass for the loop's pace.
  if (assumed_seconds_each_ == 0) {
    const bool is_sampled = loop_.rows >= kFewestSampledRows || loop_.seconds >= kLongerThanHoldUps;
    allowed = std::min(allowed, is_sampled ? loop_.seconds / kSamplePart : 0);
  }
  return kFreeSeconds + allowed - search_.seconds;
}

bool Race::affords_inner_side(Cost reading, const Outlook& outlook) const {
  return reading * kSecondsPerCost + outlook.inner_rows * kSecondsToPrepare <= budget(outlook);
}

// The planner may have been wrong about its size, and knows little of its texts.
bool Race::affords_more_of_it(const Outlook& outlook) const {
  const double whole = std::max(reading_.seconds, reading_.for_each_row() * outlook.inner_rows);
  const double left = budget(outlook);
  return reading_.seconds <= kSamplePart * left ||
         kSetupPerReading * whole - reading_.seconds <= left;
}

bool Race::has_search_won() const {
  return last_search_.rows >= kManyRows &&
         kFarAhead * last_search_.for_each_row() <= loop_seconds_each();
}

// The first try includes the time to prepare.
bool Race::has_search_lost() const {
  return search_.rows > last_search_.rows && last_search_.seconds > kFreeSeconds &&
         last_search_.for_each_row() > kGrowth * loop_seconds_each();
}

size_t Race::rows_to_search(const Outlook& outlook) const {
  const double left = budget(outlook);
  if (left <= 0) return 0;
  if (!may_search_slowly_ || has_search_won()) return outlook.rows;
  const double stake = std::max(kStakePart * left, std::min(left, kFreeSeconds));
  const double at_worst = stake / (std::max(outlook.inner_rows, 1.0) * kSecondsToReject);
  const double loss_each = last_search_.for_each_row() - loop_seconds_each();
  double at_last_pace = std::max(kGrowth * last_search_.rows, 1.0);
  if (loss_each > 0) at_last_pace = std::min(at_last_pace, stake / loss_each);
  return static_cast<size_t>(
      std::min(std::max(at_worst, at_last_pace), static_cast<double>(outlook.rows)));
}

size_t Race::rows_to_loop(const Outlook& outlook) const {
  return std::clamp<size_t>(static_cast<size_t>(loop_.rows / 2), 1, outlook.rows);
}

void Race::begin(Step step, size_t rows) {
  pause();
  const Tally ended = std::exchange(current_, {static_cast<double>(rows)});
  const Step last = std::exchange(step_, step);
  if (last == Step::kLoop) last_loop_ = ended;
  if (last == Step::kSearch) last_search_ = ended;
  if (last == Step::kReading && ended.rows > 0) reading_.add(ended);
  (last == Step::kLoop ? loop_ : search_)
      .add({last == Step::kReading ? 0 : ended.rows, ended.seconds});

  is_timed_ = step == Step::kSearch ? !has_search_won() : step != Step::kNone;
  resume();
}

void Race::resume() {
  if (is_timed_) resumed_ = Clock::now();
}

void Race::pause() {
  if (!resumed_) return;
  current_.seconds += std::chrono::duration<double>(Clock::now() - *resumed_).count();
  resumed_.reset();
}

}  // namespace pgk::postgres::join
