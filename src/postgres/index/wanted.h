// What a scan's keys ask for.
#pragma once

#include "index/search/search.h"
#include "postgres/index/keys.h"

namespace pgk::postgres::fuzzy {

struct Wanted {
  measures::Formula formula;
  Bytes text;
  index::Request request;
  std::optional<trigram::Stretch> stretch = {};
  bool has_other_keys = false;
  // Of an order whose function takes texts that are too long for the index. Those are left to it.
  std::optional<Key> scores_long_texts = {};
};

// None if no row can pass.
std::optional<Wanted> read_keys(IndexScanDesc scan, index::Kind kind);

}  // namespace pgk::postgres::fuzzy
