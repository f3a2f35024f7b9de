// Every job there is: work that runs from start to end in one go. Searches are sessions instead.
#pragma once

#include <variant>

#include "binom/job.h"
#include "dedup/job.h"
#include "linkage/jobs.h"
#include "matrix/job.h"
#include "measures/clusters_job.h"
#include "top_k/job.h"

namespace pgk::engine {

using Job = std::variant<matrix::Job, measures::ClustersJob, dedup::Job, top_k::Job, binom::Job,
                         linkage::LearnJob, linkage::EntitiesJob, linkage::AverageLinkJob>;

inline Estimate estimate(const Job& job) {
  return std::visit([](const auto& kind) { return kind.estimate(); }, job);
}

// `device` is a Context or a Gpu.
void run(const Job& job, auto& device, Sink& sink) {
  std::visit([&](const auto& kind) { kind.run(device, sink); }, job);
}

}  // namespace pgk::engine
