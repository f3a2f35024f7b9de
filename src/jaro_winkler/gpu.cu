// Runs the jobs on the GPU.
#include "jaro_winkler/device.h"
#include "runtime/gpu.cuh"

namespace pgk::jaro_winkler {
namespace {

class GpuDevice : public Device {
 public:
  explicit GpuDevice(Gpu& gpu) : Device(gpu.context), gpu_(gpu) {}

  std::unique_ptr<Scanner> scanner(const Haystack& haystack) override {
    return gpu_scanner(gpu_, haystack);
  }
  std::unique_ptr<GridScorer> grid_scorer(const Grid& grid) override {
    return gpu_grid_scorer(gpu_, grid);
  }

 private:
  Gpu& gpu_;
};

void run_on_gpu(const auto& job, Gpu& gpu, Sink& sink) {
  GpuDevice device(gpu);
  job.run(device, sink);
}

}  // namespace

void MatrixJob::run(Gpu& gpu, Sink& sink) const { run_on_gpu(*this, gpu, sink); }
void JoinJob::run(Gpu& gpu, Sink& sink) const { run_on_gpu(*this, gpu, sink); }
void BestJob::run(Gpu& gpu, Sink& sink) const { run_on_gpu(*this, gpu, sink); }
void ClustersJob::run(Gpu& gpu, Sink& sink) const { run_on_gpu(*this, gpu, sink); }

}  // namespace pgk::jaro_winkler
