#include "measures/tfidf/trigrams.h"

#include "text/utf8.h"

namespace pgk::tfidf {

Symbols spell(Encoding /*unused*/, Bytes folded, std::vector<Symbol>& scratch) {
  if (scratch.size() < folded.size()) scratch.resize(folded.size());
  Symbol* end = scratch.data();
  while (!folded.empty()) {
    Symbol code = folded[0];
    if (code < kFirstWideCode) {
      folded = folded.subspan(1);
    } else {
      code = take_code(folded);
    }
    *end = code;
    end += code > ' ' ? 1 : 0;
  }
  return {scratch.data(), end};
}

}  // namespace pgk::tfidf
