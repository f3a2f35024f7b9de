// Tells users what the learning has found, and what to do about it.
#pragma once

#include "linkage/model.h"
#include "linkage/table.h"
#include "postgres/support/border.h"

namespace pgk::postgres {

// Of one call in a query, which may learn for many partitions. It says nothing twice, and only so
// much. Keeps the current memory context.
class Notices {
 public:
  void report(std::span<const linkage::Finding> findings, const linkage::Table& rows,
              std::span<const char* const> names);

 private:
  void say(const char* message, const char* hint);

  MemoryContext context_ = CurrentMemoryContext;
  List* said_ = NIL;
};

}  // namespace pgk::postgres
