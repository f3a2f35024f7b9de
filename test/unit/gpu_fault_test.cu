#include <gtest/gtest.h>

#include "runtime/cores.h"
#include "runtime/gpu.cuh"

namespace pgk::test {
namespace {

__global__ void fail() { __trap(); }

// Exits with 0 after a GpuFault. It spoils CUDA for its process, so it gets its own.
void run_failing_kernel() {
  open_gpu();
  Cores cores;
  SharedContext context(cores, [] {});
  try {
    Gpu gpu(context, 0);
    gpu.compute([&](cudaStream_t) { gpu.launch(fail, 1); });
  } catch (const GpuFault& fault) {
    fputs(fault.what(), stderr);
    _exit(0);
  }
}

TEST(GpuFaultDeathTest, AFailedKernelIsAFatalError) {
  if (const GpuInfo gpu = open_gpu(); !gpu.usable) GTEST_SKIP() << "no GPU: " << gpu.detail;
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run_failing_kernel(), testing::ExitedWithCode(0), "fatal CUDA error");
}

// The engine moves a call to the CPU on this exception, and on no other.
TEST(GpuMemory, OutgrowingItsShareIsAShortageAndNoFault) {
  if (const GpuInfo gpu = open_gpu(); !gpu.usable) GTEST_SKIP() << "no GPU: " << gpu.detail;
  Cores cores;
  SharedContext context(cores, [] {});
  EXPECT_THROW(Gpu(context, 100).allocate<char>(101), GpuOutOfMemory);
}

}  // namespace
}  // namespace pgk::test
