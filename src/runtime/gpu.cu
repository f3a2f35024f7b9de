#include <dlfcn.h>

#include <array>
#include <thread>

#include "runtime/gpu.cuh"
#include "runtime/parallel.h"
#include "runtime/pool.h"

namespace pgk {

struct GpuLane {
  GpuLane() {
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check_cuda(cudaEventCreate(&start));
    check_cuda(cudaEventCreate(&stop));
  }
  ~GpuLane() {
    cudaEventDestroy(stop);
    cudaEventDestroy(start);
    cudaStreamDestroy(stream);
  }
  cudaStream_t stream = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
};

namespace {

using Clock = std::chrono::steady_clock;

// Pinning costs more than it saves on one copy, so a few pinned buffers serve all jobs: the
// cores fill one half while the bus moves the other.
constexpr size_t kStageHalfBytes = 8 * kMiB;
constexpr size_t kStages = 4;
constexpr size_t kUnstagedBytes = 256 * kKiB;
// A sleep takes longer than most kernels, so a wait spins first.
constexpr auto kSpin = std::chrono::microseconds(1500);
constexpr auto kNap = std::chrono::microseconds(50);

size_t card_threads = 0;
cudaMemPool_t memory_pool = nullptr;

__global__ void probe() {}

struct Stage {
  Stage() { check_cuda(cudaMallocHost(&bytes, 2 * kStageHalfBytes)); }
  ~Stage() { cudaFreeHost(bytes); }
  std::byte* half(size_t piece) const { return bytes + piece % 2 * kStageHalfBytes; }
  std::byte* bytes = nullptr;
};

struct Pools {
  Pool<Stage> stages{kStages};
  Pool<GpuLane> lanes{SIZE_MAX};
};

// Made after CUDA has started, so that at exit they go before it does.
Pools& pools() {
  static Pools all;
  return all;
}

// Holds a stage until the stream is done with it, even if the job is stopped.
class StageLoan {
 public:
  StageLoan(Context& context, cudaStream_t stream) : stream_(stream) {
    while (!(stage_ = pools().stages.try_borrow())) {
      context.check();
      std::this_thread::sleep_for(kNap);
    }
  }
  ~StageLoan() { cudaStreamSynchronize(stream_); }
  const Stage* operator->() const { return stage_.get(); }

 private:
  cudaStream_t stream_;
  std::shared_ptr<Stage> stage_;
};

template <class Byte>
std::span<Byte> piece_of(std::span<Byte> bytes, size_t piece) {
  const size_t begin = std::min(piece * kStageHalfBytes, bytes.size());
  return bytes.subspan(begin, std::min(kStageHalfBytes, bytes.size() - begin));
}

// Returns why the driver did not start, or nothing. CUDA's runtime would start it too, but would
// remember a failure for as long as the process lives.
std::string start_driver() {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) return "no NVIDIA driver is installed";
  const auto start = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  const auto describe =
      reinterpret_cast<int (*)(int, const char**)>(dlsym(driver, "cuGetErrorString"));
  const int status = start(0);
  if (status == 0) return {};
  const char* cause = nullptr;
  describe(status, &cause);
  std::string failure =
      "the driver did not start: " + (cause != nullptr ? cause : "error " + std::to_string(status));
  dlclose(driver);
  return failure;
}

std::string cuda_version(int number) {
  return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
}

// CUDA's own messages do not say which driver would do.
std::string why_unusable(cudaError_t status) {
  const bool lacks_machine_code = status == cudaErrorUnsupportedPtxVersion;
  if (!lacks_machine_code && status != cudaErrorInsufficientDriver)
    return cudaGetErrorString(status);
  int driver = 0;
  cudaDriverGetVersion(&driver);
  // Machine code runs on any driver of its major version.
  const int needed = lacks_machine_code ? CUDART_VERSION : CUDART_VERSION / 1000 * 1000;
  return "this build needs a driver for CUDA " + cuda_version(needed) +
         " or later on this card, and the installed one is for " + cuda_version(driver);
}

}  // namespace

void check_cuda(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report it again
  if (status == cudaErrorMemoryAllocation) {
    throw GpuOutOfMemory(sqlstate::kOutOfMemory, "out of GPU memory",
                         "The card has less free memory than pg_kernels.max_gpu_memory allows.",
                         "Lower pg_kernels.max_gpu_memory, or stop other programs on the GPU.");
  }
  throw GpuFault(sqlstate::kSystemError,
                 std::string("fatal CUDA error: ") + cudaGetErrorString(status),
                 "The pg_kernels engine restarts.");
}

GpuInfo open_gpu() {
  if (std::string failure = start_driver(); !failure.empty()) return {.detail = std::move(failure)};
  cudaDeviceProp card{};
  cudaFuncAttributes attributes{};
  uint64_t keep_all = UINT64_MAX;
  cudaError_t status = cudaGetDeviceProperties(&card, 0);
  // Fails on a card that this build has no code for.
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, probe);
  if (status == cudaSuccess) status = cudaDeviceGetDefaultMemPool(&memory_pool, 0);
  if (status == cudaSuccess) {
    status = cudaMemPoolSetAttribute(memory_pool, cudaMemPoolAttrReleaseThreshold, &keep_all);
  }
  cudaGetLastError();  // or the first launch would report an earlier attempt's failure
  if (status != cudaSuccess) return {false, card.name, card.totalGlobalMem, why_unusable(status)};

  card_threads = size_t(card.multiProcessorCount) * card.maxThreadsPerMultiProcessor;
  return {true, card.name, card.totalGlobalMem,
          "compute capability " + std::to_string(card.major) + "." + std::to_string(card.minor)};
}

std::shared_ptr<Gpu> borrow_gpu(Context& context, size_t memory) {
  return std::make_shared<Gpu>(context, memory);
}

Context& context_of(Gpu& gpu) { return gpu.context; }

double kernel_seconds(const Gpu& gpu) { return gpu.kernel_time().count(); }

void trim_gpu_memory(size_t bytes) { cudaMemPoolTrimTo(memory_pool, bytes); }

void rest_gpu() {
  trim_gpu_memory(0);
  pools().stages.trim();
  pools().lanes.trim();
}

Gpu::Gpu(Context& context, size_t memory)
    : context(context), memory(memory), lane_(pools().lanes.try_borrow()), stream_(lane_->stream) {}

Gpu::~Gpu() { cudaStreamSynchronize(stream_); }

size_t Gpu::resident_threads() { return card_threads; }

std::shared_ptr<void> Gpu::allocate_bytes(size_t bytes) {
  if (bytes == 0) return nullptr;
  if (allocated_ + bytes > memory) {
    throw GpuOutOfMemory(sqlstate::kOutOfMemory, "the call outgrew its share of the GPU's memory",
                         {}, "Set pg_kernels.device to auto or cpu.");
  }
  void* address = nullptr;
  check_cuda(cudaMallocAsync(&address, bytes, stream_));
  allocated_ += bytes;
  return {address, [this, bytes](void* block) {
            cudaFreeAsync(block, stream_);
            allocated_ -= bytes;
          }};
}

void Gpu::wait() {
  const Clock::time_point start = Clock::now();
  cudaError_t status = cudaSuccess;
  while ((status = cudaStreamQuery(stream_)) == cudaErrorNotReady) {
    context.check();
    if (Clock::now() - start > kSpin) std::this_thread::sleep_for(kNap);
  }
  check_cuda(status);
}

void Gpu::compute(const std::function<void(cudaStream_t)>& launches) {
  context.check();
  check_cuda(cudaEventRecord(lane_->start, stream_));
  launches(stream_);
  check_cuda(cudaEventRecord(lane_->stop, stream_));
  wait();
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, lane_->start, lane_->stop));
  kernel_time_ += std::chrono::duration<double, std::milli>(milliseconds);
}

void Gpu::upload_bytes(std::span<const std::byte> from, void* to) {
  if (from.empty()) return;
  if (from.size() <= kUnstagedBytes) {
    check_cuda(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyHostToDevice, stream_));
    return;
  }
  const StageLoan stage(context, stream_);
  for (size_t piece = 0; !piece_of(from, piece).empty(); ++piece) {
    parallel_copy(context, piece_of(from, piece), stage->half(piece));
    wait();
    check_cuda(cudaMemcpyAsync(static_cast<std::byte*>(to) + piece * kStageHalfBytes,
                               stage->half(piece), piece_of(from, piece).size(),
                               cudaMemcpyHostToDevice, stream_));
  }
}

void Gpu::download_bytes(const void* from, std::span<std::byte> to) {
  if (to.empty()) return;
  if (to.size() <= kUnstagedBytes) {
    check_cuda(cudaMemcpyAsync(to.data(), from, to.size(), cudaMemcpyDeviceToHost, stream_));
    return wait();
  }
  const StageLoan stage(context, stream_);
  const auto fetch = [&](size_t piece) {
    if (piece_of(to, piece).empty()) return;
    check_cuda(cudaMemcpyAsync(stage->half(piece),
                               static_cast<const std::byte*>(from) + piece * kStageHalfBytes,
                               piece_of(to, piece).size(), cudaMemcpyDeviceToHost, stream_));
  };
  fetch(0);
  for (size_t piece = 0; !piece_of(to, piece).empty(); ++piece) {
    wait();
    fetch(piece + 1);
    parallel_copy<std::byte>(context, {stage->half(piece), piece_of(to, piece).size()},
                             piece_of(to, piece).data());
  }
}

}  // namespace pgk
