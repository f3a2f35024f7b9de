#include "runtime/error.h"

#include <new>

namespace pgk {

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {sqlstate::kOutOfMemory, "out of memory in pg_kernels",
            "The operating system refused an allocation.",
            "Lower pg_kernels.max_memory, so that jobs wait or split instead."};
  } catch (const std::exception& error) {
    return {sqlstate::kSystemError, std::string("pg_kernels failed: ") + error.what()};
  }
}

}  // namespace pgk
