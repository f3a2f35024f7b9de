// Stands in for the CUDA code in a build without it.
#include "runtime/gpu.h"

namespace pgk {

GpuInfo open_gpu() { return {.detail = "built without CUDA"}; }

}  // namespace pgk
