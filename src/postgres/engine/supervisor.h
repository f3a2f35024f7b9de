// The background worker that keeps the engine running. C++ side.
#pragma once

struct BackgroundWorkerHandle;

namespace pgk::postgres {

// Null if there is no free slot.
BackgroundWorkerHandle* register_supervisor();

}  // namespace pgk::postgres
