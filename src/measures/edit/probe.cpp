#include "measures/edit/probe.h"

#include "measures/edit/scorer.h"

namespace pgk::edit {
namespace {

class Probe final : public measures::Probe {
 public:
  Probe(Scoring scoring, Encoding encoding, Bytes text, Pacer& pacer)
      : scoring_(scoring), alphabet_(encoding, text), scorer_(memory_, pacer, alphabet_.size()) {}

  double bound(int size, int shared, int /*prefix*/) const override {
    const int longer = std::max(size, static_cast<int>(alphabet_.probe().size()));
    return scoring_.score(longer - shared, longer);
  }

  // Many texts have one bound, and these are the likeliest to reach it.
  bool favours_prefix() const override { return true; }

  double score(Bytes text, double cutoff) override {
    const Symbols probe = alphabet_.probe();
    const Symbols other = alphabet_.encode(text);
    if (probe.size() <= std::max(other.size(), Scorer::kRows))
      return scorer_.score(scoring_, probe, other, cutoff);
    // The shorter text makes fewer strips.
    const double result = scorer_.score(scoring_, other, probe, cutoff);
    scorer_.forget();
    return result;
  }

 private:
  Scoring scoring_;
  measures::ProbeAlphabet alphabet_;
  Memory memory_;
  Scorer scorer_;
};

}  // namespace

std::unique_ptr<measures::Probe> make_probe(const Measure& measure, Encoding encoding, Bytes text,
                                            Pacer& pacer) {
  return std::make_unique<Probe>(measure.scoring, encoding, text, pacer);
}

}  // namespace pgk::edit
