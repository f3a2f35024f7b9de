// The one interface between a kernel and whoever runs it: a backend, the engine or a test.
//
// A job is a struct of plain parameters and spans, with these members:
//   void serialize(auto&& visit)       lists them, for the trip to the engine
//   void validate() const              refuses values that would lead the kernel out of bounds
//   Estimate estimate() const          what running it would take
//   void run(Context&, Sink&) const    on the CPU
//   void run(Gpu&, Sink&) const        on the GPU, with the same result
#pragma once

#include "runtime/context.h"
#include "runtime/estimate.h"
#include "runtime/sink.h"

namespace pgk {

class Gpu;

}  // namespace pgk
