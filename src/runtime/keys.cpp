#include "runtime/keys.h"

#include <random>

namespace pgk {

uint64_t hash_seed() {
  static const uint64_t seed = scramble(std::random_device()());
  return seed;
}

}  // namespace pgk
