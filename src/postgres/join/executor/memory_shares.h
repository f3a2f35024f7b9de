// Divides join_mem, and the engine's max_memory, between the parts of one join.
#pragma once

#include "postgres/join/executor/input.h"

namespace pgk::postgres::join {

PartLimits inner_limits();
// `inner_bytes` is what the inner side holds.
PartLimits outer_limits(size_t inner_bytes, size_t rows);
size_t ranker_bytes();

}  // namespace pgk::postgres::join
