// Reads a model once for all the calls that are given it.
#pragma once

#include <memory>
#include <string>

#include "postgres/support/border.h"

namespace pgk::postgres {

// Read(datum) is called from C++.
template <auto Read>
class ModelCache {
 public:
  using Model = decltype(Read(Datum{}));

  // It has no model yet, and lasts as long as that context.
  static ModelCache* create_in(MemoryContext context) {
    auto* const cache = new (MemoryContextAlloc(context, sizeof(ModelCache))) ModelCache;
    at_reset(context, [cache] { cache->~ModelCache(); });
    return cache;
  }

  // Costs only a comparison of the value's bytes if it, or another that is alive, has just read
  // those. Of a value that is stored out of line, they are just the pointer.
  const Model& read(Datum value) {
    const auto* bytes = static_cast<const char*>(DatumGetPointer(value));
    // What a pointer into memory leads to may change.
    if (VARATT_IS_EXTERNAL_INDIRECT(bytes) || VARATT_IS_EXTERNAL_EXPANDED(bytes))
      bytes = reinterpret_cast<const char*>(PG_DETOAST_DATUM(value));
    const std::string_view given(bytes, VARSIZE_ANY(bytes));
    if (last() == nullptr || kept_->given != given) replace(given);
    return kept_->model;
  }

  // Until it reads another; null before the first.
  const Model* last() const { return kept_ == nullptr ? nullptr : &kept_->model; }

 private:
  struct Kept {
    explicit Kept(std::string_view bytes)
        : given(bytes), model(Read(PointerGetDatum(bytes.data()))) {}

    std::string given;
    Model model;
  };

  void replace(std::string_view given) {
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "model", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    call_cpp([&] {
      static std::weak_ptr<const Kept> latest;
      kept_ = nullptr;
      std::shared_ptr<const Kept> found = latest.lock();
      if (found == nullptr || found->given != given) latest = found = std::make_shared<Kept>(given);
      kept_ = std::move(found);
    });
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
  }

  std::shared_ptr<const Kept> kept_;
};

}  // namespace pgk::postgres
