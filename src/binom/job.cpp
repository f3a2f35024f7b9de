#include "binom/job.h"

#include "binom/coefficient.h"
#include "runtime/column.h"

namespace pgk::binom {

void Job::validate() const {
  require(n.size() <= kMaxEntries, "too many coefficients");
  require(k.size() == 1 || k.size() == n.size(), "n and k differ in length");
}

Estimate Job::estimate() const {
  const auto moved = static_cast<double>(2 * n.size_bytes() + k.size_bytes());
  const size_t piece = 2 * sizeof(int64_t) * std::min(n.size(), kGpuPiece) + 2 * sizeof(Tables);
  return {.cpu_seconds = 3e-9 * static_cast<double>(n.size()),
          .gpu_seconds = kGpuCallSeconds + moved / kBusBytesPerSecond,
          .gpu_host_seconds = moved / kCopyBytesPerSecond,
          .gpu_memory = {piece, piece},
          .result_bytes = n.size_bytes()};
}

void Job::refuse(size_t index) const {
  const std::string position = std::to_string(index + 1);
  if (n[index] < 0) {
    throw Error(
        sqlstate::kInvalidParameter,
        "n must be at least 0, not " + std::to_string(n[index]) + ", at position " + position);
  }
  throw Error(sqlstate::kOutOfRange,
              "binomial coefficient at position " + position + " is out of range for bigint: n = " +
                  std::to_string(n[index]) + ", k = " + std::to_string(k[index * k_stride()]),
              {}, "Use binom, which returns numeric.");
}

}  // namespace pgk::binom
