// Runs a job, and sends its result and Done.
#pragma once

#include "engine/daemon/call.h"

namespace pgk::engine {

void serve_job(std::unique_ptr<Call> call, const Job& job, const Connection& connection);

}  // namespace pgk::engine
