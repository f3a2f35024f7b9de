// Costs and sizes that choose between lists and tiles, and never decide a result.
#pragma once

#include <algorithm>
#include <array>

#include "search/tuning.h"

namespace pgk::record::lists {

// Seconds on one core.
constexpr double kToFilterField = 0.25e-9;  // of a pair in a tile
constexpr double kToFilterListed = 4e-9;    // a target in a list
constexpr double kToOpenList = 15e-9;
constexpr double kToPlanStep = 150e-9;
constexpr double kToScoreField = 25e-9;
constexpr double kToNumberField = 60e-9;    // of a record, by its value
constexpr double kToPrepareValue = 250e-9;  // for a search of close values
constexpr double kToKeepClose = 120e-9;
constexpr double kToMergePair = 10e-9;  // which only one core does

// How many cores a device is worth, and what it takes to begin anything on it.
struct Speeds {
  double host;
  double tiles;
  double lists;
  double seconds_to_begin;

  double seconds_to_score(size_t fields) const {
    return kToScoreField * static_cast<double>(fields) / lists;
  }
};

// Numbering values and sorting them wait for memory, so further cores add little.
inline double host_speedup(size_t threads) {
  const auto cores = static_cast<double>(threads);
  return std::min(cores, 2 + cores / 4);
}

constexpr double kGpuTileSpeedup = 300;
constexpr double kGpuListSpeedup = 100;
constexpr double kGpuBeginSeconds = 1e-3;

constexpr size_t kSurveyedQueries = 64;
constexpr size_t kSurveyedTargets = 1024;
// Lists are considered only if that adds at most this share to the time of the tiles.
constexpr double kSurveyShare = 1.0 / 20;
// They are taken if they are expected to need less than this share of it.
constexpr double kWorthwhileShare = 0.75;
// What a query may spend in each early round of a search for the best, as a share of it.
inline constexpr std::array kEarlyRounds{1.0 / 512, 1.0 / 64, 1.0 / 8};

// Tests raise it, so that small searches take lists too.
inline double tile_penalty = 1;

}  // namespace pgk::record::lists
