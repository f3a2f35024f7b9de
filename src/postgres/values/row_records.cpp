#include "postgres/values/row_records.h"

namespace pgk::postgres {

linkage::RowScorer& row_scorer() {
  static linkage::RowScorer scorer(check_for_interrupts);
  return scorer;
}

std::optional<Column> RowRecords::read(Datum row) {
  texts_.clear();
  if (!reader_.try_read(row, texts_) || !model_.fits(reader_.names())) return std::nullopt;
  const Column record = call_cpp(
      [&] { return row_scorer().records(*model_.rubric, texts_.table(reader_.field_count())); });
  // A score that SQL computes meanwhile would overwrite it.
  texts_.clear();
  texts_.bytes.append(record.bytes);
  texts_.slices.append(record.slices);
  return texts_.table(1).texts;
}

record::Measure usual_linkage() {
  return call_cpp([] {
    static const linkage::OwnedRubric usual([] {
      linkage::Model model{{.prior = -20}};
      for (int field = 0; field < 6; ++field) {
        model.add_field(field % 2 == 0 ? linkage::kJaroWinkler : linkage::kOsa);
        model.add_level({0, -4});
        model.add_level({0.9, 6});
      }
      return model;
    }());
    return record::Measure(usual->rules);
  });
}

}  // namespace pgk::postgres
