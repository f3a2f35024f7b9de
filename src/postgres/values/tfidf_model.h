// Reads a TF-IDF model once for all the calls that are given it.
#pragma once

#include <memory>

#include "measures/tfidf/weights.h"
#include "postgres/support/border.h"

namespace pgk::postgres {

class TfidfModel {
 public:
  // It has no model yet, and lasts as long as that context.
  static TfidfModel* create_in(MemoryContext context);

  // Costs only a comparison of the value's bytes if it, or another that is alive, has just read
  // those. Of a value that is stored out of line, they are just the pointer.
  void read(Datum model);

  bool is_read() const { return read_ != nullptr; }
  // Until it reads another.
  tfidf::Weights weights() const;

 private:
  struct Read;

  MemoryContextCallback cleanup_{};
  std::shared_ptr<const Read> read_;
};

}  // namespace pgk::postgres
