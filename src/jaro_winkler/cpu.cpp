// Runs the jobs on the cores.
#include "jaro_winkler/device.h"

namespace pgk::jaro_winkler {
namespace {

class CpuDevice : public Device {
 public:
  using Device::Device;

  std::unique_ptr<Scanner> scanner(const Haystack& haystack) override {
    return cpu_scanner(context, haystack);
  }
  std::unique_ptr<GridScorer> grid_scorer(const Grid& grid) override {
    return cpu_grid_scorer(context, grid);
  }
};

void run_on_cores(const auto& job, Context& context, Sink& sink) {
  CpuDevice device(context);
  job.run(device, sink);
}

}  // namespace

void MatrixJob::run(Context& context, Sink& sink) const { run_on_cores(*this, context, sink); }
void JoinJob::run(Context& context, Sink& sink) const { run_on_cores(*this, context, sink); }
void BestJob::run(Context& context, Sink& sink) const { run_on_cores(*this, context, sink); }
void ClustersJob::run(Context& context, Sink& sink) const { run_on_cores(*this, context, sink); }

}  // namespace pgk::jaro_winkler
