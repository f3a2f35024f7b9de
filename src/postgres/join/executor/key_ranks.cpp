#include "postgres/join/executor/key_ranks.h"

namespace pgk::postgres::join {

KeyRanks::KeyRanks(const JoinPlan& plan, const ScanTuple& tuple, const Entries& outer,
                   TextReader& reader)
    : tuple_(tuple),
      outer_(outer),
      reader_(reader),
      order_(plan.key_order()),
      key_(tuple.compile(linitial(plan.sort_keys))),
      type_(exprType(Items<Node>(plan.sort_keys)[0])),
      wants_ties_(plan.with_ties || list_length(plan.sort_keys) > 1) {}

void KeyRanks::begin(Quota quota, uint32_t rows) {
  quota_ = quota;
  bars_.assign(rows, NAN);
  read_row_ = kNone;
  has_traits_ = false;
}

void KeyRanks::begin_visits() {
  contenders_.reset({quota_.pairs, true});
  last_ = search::kNoPair;
}

double KeyRanks::best_from(uint32_t row, double score) {
  BoundReader& inputs = *reader_.bound();
  if (inputs.has(Step::kOuter) && std::exchange(read_row_, row) != row) {
    outer_.show(row);
    inputs.read(Step::kOuter);
  }
  if (score != search::kRejected && !std::exchange(has_traits_, true))
    traits_ = reader_.comparison().measure().traits();
  return order_.best_of(inputs.bound().keys_up_to(traits_, score));
}

double KeyRanks::closeness() const {
  const NullableDatum key = tuple_.evaluate(key_);
  return key.isnull ? order_.closeness_of_null() : order_.closeness_of(to_double(key.value, type_));
}

bool KeyRanks::admit(uint32_t row, double closeness) {
  if (closeness < bars_[row] || !contenders_.admit(row, closeness)) return false;
  bars_[row] = std::fmax(bars_[row], contenders_.bar());
  return true;
}

// Pairs of one score come in the order of the further keys, so a quota's worth beats the rest.
double KeyRanks::best_after(const search::Pair& pair) {
  like_last_ = last_.query == pair.query && last_.score == pair.score ? like_last_ + 1 : 1;
  last_ = pair;
  const double best = best_from(pair.query, pair.score);
  if (quota_.with_ties || like_last_ < quota_.pairs || pair.score <= traits_.lowest_score ||
      !reader_.bound()->bound().has_one_key_at(pair.score)) {
    return best;
  }
  return best_from(pair.query, reader_.bound()->bound().counts_edits(traits_)
                                   ? pair.score - 1
                                   : std::nextafter(pair.score, search::kRejected));
}

}  // namespace pgk::postgres::join
