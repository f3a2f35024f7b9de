// What a measure of two texts gives, beyond what the search asks of any. From this alone it serves
// as a scalar, as a record's field and in the index. text_measures.h lists them.
#pragma once

#include "runtime/job.h"
#include "search/scan.h"

namespace pgk::measures {

// If texts of a and b symbols can pair off only m, their score lacks at least so much of 1.
struct Gap {
  enum Kind {
    kUnknown,
    kOfLonger,  // 1 - m / max(a, b)
    kOfBoth,    // (2 - m/a - m/b) / 3
  };

  Kind kind = kUnknown;
  double if_same_initial = 1;  // the share of that which is sure if their first symbols are equal
};

// A subclass also has these, which are not virtual since they are called for each pair.
//
//   Formula       Its options: a plain value with serialize(), validate(), == and `Measure` for the
//                 measure's type. The measure is made of one, which it keeps as `formula`.
//   Scorer        For one core. It is made of (Memory&, Pacer&, alphabet_size), and has
//                 score(formula, query, target, cutoff), which may give kRejected for a score below
//                 the cutoff. It may keep what it derives from a query's symbols until forget().
//   score_by_planes<Words>(formula, queries, planes, query, target, cutoff)
//                 The same for one thread of the GPU, in the namespace of the formula.
//   bound(size, other_size, shared, prefix)
//                 No pair of texts of those sizes scores more, if at most `shared` of their symbols
//                 can be paired off, and at most `prefix` of their first characters are equal. With
//                 all that can be shared, it falls as the sizes move apart. No text but the query
//                 itself scores more than the bound of one that has a further symbol.
class TextMeasure : public search::Measure {
 public:
  // Longer prefixes count as this.
  static constexpr int kLongestPrefix = 4;

  virtual Gap gap() const { return {}; }
  // Not if another text may score as much as the query itself.
  virtual bool may_be_field() const { return true; }
  // Whether, of texts with one bound, those that begin as the query does are likelier to reach it.
  virtual bool favours_prefix() const { return false; }

 protected:
  ~TextMeasure() = default;
};

}  // namespace pgk::measures
