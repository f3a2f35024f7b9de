#include "postgres/join/executor/bound_reader.h"

namespace pgk::postgres::join {

BoundReader::BoundReader(const BoundPlan& plan, const ScanTuple& tuple)
    : tuple_(tuple), bound_(plan), parameters_(parameters_in(plan.inputs)) {
  std::array<GrowingArray<Input>, Step::kInner + 1> found;
  for (const Step& step : bound_.program().steps()) {
    if (!step.reads_input() ||
        std::ranges::count(found[step.kind].items(), step.number, &Input::number) > 0)
      continue;
    Node* const sql = Items<Node>(plan.inputs)[step.number];
    found[step.kind].push_back(
        {step.number, exprType(sql), tuple.compile(sql), guard_for(sql, Guard::kCatch)});
  }
  std::ranges::transform(found, inputs_.begin(), &GrowingArray<Input>::items);
}

Possible BoundReader::evaluate(const Input& input) const {
  Possible value = Possible::any(Number::kDouble) | Possible{.may_fail = true};
  MemoryContext caller = MemoryContextSwitchTo(tuple_.context()->ecxt_per_tuple_memory);
  // A function that fails may leave its cached state half done. Only fixed inputs have such.
  ExprState* const sql =
      input.guard == Guard::kSubtransaction ? ExecInitExpr(input.sql->expr, nullptr) : input.sql;
  succeeds(input.guard, [&] { value = Possible::of(tuple_.evaluate(sql), input.type); });
  MemoryContextSwitchTo(caller);
  return value;
}

void BoundReader::read(Step::Kind kind) {
  if (kind == Step::kFixed) ExecSetParamPlanMulti(parameters_, tuple_.context());
  for (Input& input : inputs_[kind]) input.so_far = evaluate(input);
  restore_range(kind);
}

void BoundReader::restore_range(Step::Kind kind) {
  for (const Input& input : inputs_[kind]) bound_.program().set_input(input.number, input.so_far);
}

void BoundReader::copy_values(Step::Kind kind, Possible* values) const {
  std::ranges::transform(inputs_[kind], values, &Input::so_far);
}

}  // namespace pgk::postgres::join
