// Every job there is.
#pragma once

#include <variant>

#include "binom/job.h"
#include "dedup/job.h"
#include "search/jobs.h"
#include "top_k/job.h"

namespace pgk::engine {

using Job = std::variant<jaro_winkler::MatrixJob, jaro_winkler::JoinJob, jaro_winkler::BestJob,
                         jaro_winkler::ClustersJob, dedup::Job, top_k::Job, binom::Job>;

inline Estimate estimate(const Job& job) {
  return std::visit([](const auto& kind) { return kind.estimate(); }, job);
}

// `device` is a Context or a Gpu.
void run(const Job& job, auto& device, Sink& sink) {
  std::visit([&](const auto& kind) { kind.run(device, sink); }, job);
}

}  // namespace pgk::engine
