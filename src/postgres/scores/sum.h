// A weighted sum in a Program, as a record whose score is no less.
#pragma once

#include "postgres/scores/program.h"
#include "postgres/support/growing_array.h"

namespace pgk::postgres {

class Sum {
 public:
  // With a `sign` of -1, the record's score is that of the sum's negative.
  Sum(Program& program, int step, int sign);

  // Whether a step only adds or scales its operands.
  static bool is_linear(const Program& program, int step);

  // The terms that are its fields, in order.
  List* terms() const;
  // By the fixed inputs, and the fields' formulas. None if its fields' gains have no bound.
  std::optional<record::Rules> make_rules(std::span<const measures::Formula> formulas);

  // These need the rules. The first is whether a field's NULL makes the sum NULL.
  bool is_strict(size_t field) const { return is_strict_[field]; }
  // Of the pairs whose records score no more.
  Possible values_up_to(double score) const;

 private:
  struct Addend {
    int step;
    double factor;
  };

  void flatten(int step, double factor);
  Possible gains_of(const Addend& addend) const;
  Possible gains_of(const Addend& addend, const Possible& scores) const;
  void add_line(const Addend& addend, const Step& score, const search::Traits& traits,
                record::FieldRule& field);
  void add_stairs(const Addend& addend, const search::Traits& traits, record::FieldRule& field);

  Program& program_;
  const int step_;
  const int sign_;
  GrowingArray<Addend> fields_;
  GrowingArray<Addend> others_;
  double error_ = 0;  // of rounding, as a share of the addends

  GrowingArray<record::FieldRule> rules_;
  GrowingArray<record::Piece> pieces_;
  GrowingArray<bool> is_strict_;
  Possible of_fields_;
  double magnitude_ = 0;  // of the fields' gains, in all
};

}  // namespace pgk::postgres
