#include "measures/jaro_winkler/probe.h"

#include "measures/jaro_winkler/pattern.h"

namespace pgk::jaro_winkler {
namespace {

static_assert(kMaxPrefix <= measures::Probe::kLongestPrefix);

class Probe final : public measures::Probe {
 public:
  Probe(Scoring scoring, Encoding encoding, Bytes text, Pacer& pacer)
      : scoring_(scoring), pacer_(pacer), alphabet_(encoding, text) {
    pattern_.assign(alphabet_.probe());
  }

  // The score with nothing out of order. Rounding in the bonus can lift a lower Jaro score past a
  // higher one by a few bits, and the slack is far more than that.
  double bound(int size, int shared, int prefix) const override {
    constexpr double kSlack = 1e-12;
    const int length = static_cast<int>(alphabet_.probe().size());
    return jaro_winkler::score(scoring_, length, size, {shared, 0}, std::min(prefix, shared)) +
           kSlack;
  }

  bool favours_prefix() const override { return scoring_.prefix_weight > 0; }

  double score(Bytes text, double cutoff) override {
    pacer_.spend(text.size() + alphabet_.probe().size());
    return pattern_.score(scoring_, alphabet_.encode(text), cutoff);
  }

 private:
  Scoring scoring_;
  Pacer& pacer_;
  measures::ProbeAlphabet alphabet_;
  Memory memory_;
  Pattern pattern_{memory_, alphabet_.size()};
};

}  // namespace

std::unique_ptr<measures::Probe> make_probe(const Measure& measure, Encoding encoding, Bytes text,
                                            Pacer& pacer) {
  return std::make_unique<Probe>(measure.scoring, encoding, text, pacer);
}

}  // namespace pgk::jaro_winkler
