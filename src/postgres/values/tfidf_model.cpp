#include "postgres/values/tfidf_model.h"

#include <string>

#include "postgres/values/tfidf_json.h"

namespace pgk::postgres {

struct TfidfModel::Read {
  std::string given;
  tfidf::WeightTable table;
};

TfidfModel* TfidfModel::create_in(MemoryContext context) {
  auto* const model = new (MemoryContextAlloc(context, sizeof(TfidfModel))) TfidfModel;
  model->cleanup_ = {.func = [](void* self) { static_cast<TfidfModel*>(self)->~TfidfModel(); },
                     .arg = model};
  MemoryContextRegisterResetCallback(context, &model->cleanup_);
  return model;
}

void TfidfModel::read(Datum model) {
  const auto* bytes = static_cast<const char*>(DatumGetPointer(model));
  // What a pointer into memory leads to may change.
  if (VARATT_IS_EXTERNAL(bytes) && !VARATT_IS_EXTERNAL_ONDISK(bytes))
    bytes = reinterpret_cast<const char*>(PG_DETOAST_DATUM(model));
  const std::string_view given(bytes, VARSIZE_ANY(bytes));
  if (is_read() && read_->given == given) return;
  call_cpp([&] {
    static std::weak_ptr<const Read> latest;
    read_ = nullptr;
    std::shared_ptr<const Read> found = latest.lock();
    if (found == nullptr || found->given != given) {
      latest = found = std::make_shared<Read>(
          Read{std::string(given), read_tfidf_model(PointerGetDatum(bytes))});
    }
    read_ = std::move(found);
  });
}

tfidf::Weights TfidfModel::weights() const { return read_->table.view(); }

}  // namespace pgk::postgres
