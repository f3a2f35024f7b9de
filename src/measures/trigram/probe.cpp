#include "measures/trigram/probe.h"

#include "measures/trigram/scorer.h"

namespace pgk::trigram {
namespace {

class Probe final : public measures::Probe {
 public:
  Probe(Encoding encoding, Bytes words, Pacer& pacer)
      : encoding_(encoding), probe_(spell(encoding, words, held_)), scorer_(pacer) {}

  double bound(int size, int shared, int /*prefix*/) const override {
    return static_cast<double>(shared) /
           std::max(static_cast<int>(probe_.size()) + size - shared, 1);
  }

  bool favours_prefix() const override { return false; }

  double score(Bytes words, double cutoff) override {
    return scorer_.score(probe_, spell(encoding_, words, other_), cutoff);
  }

 private:
  Encoding encoding_;
  std::vector<Symbol> held_;
  std::vector<Symbol> other_;
  Symbols probe_;
  Scorer scorer_;
};

}  // namespace

std::unique_ptr<measures::Probe> make_probe(const Measure& /*measure*/, Encoding encoding,
                                            Bytes text, Pacer& pacer) {
  return std::make_unique<Probe>(encoding, text, pacer);
}

}  // namespace pgk::trigram
