#include "postgres/values/folding.h"

#include "postgres/values/texts.h"
#include "postgres/values/unicode.h"
#include "text/fold.h"

namespace pgk::postgres {
namespace {

void append_folded_utf8(Bytes utf8, GrowingArray<uint8_t>& out) {
  call_cpp([&] {
    Pacer pacer(check_for_interrupts);
    std::vector<uint8_t> folded;
    folded.reserve(utf8.size());
    fold(utf8, folded, pacer);
    call_postgres([&] { out.append(folded); });
  });
}

Bytes folded(Bytes text) {
  GrowingArray<uint8_t> utf8;
  append_folded(text, utf8);
  return utf8.items();
}

// In UTF-8, but with opaque bytes for each character whose folding the server's encoding lacks.
Bytes with_unfoldable_opaque(Bytes text) {
  GrowingArray<uint8_t> utf8;
  MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "fold", ALLOCSET_SMALL_SIZES);
  MemoryContext caller = MemoryContextSwitchTo(scratch);
  while (!text.empty()) {
    const Bytes character =
        text.first(std::min<size_t>(server_encoding().widths[text[0]], text.size()));
    GrowingArray<uint8_t> unused;
    append_from_utf8(folded(character), unused) ? utf8.append(to_utf8(character))
                                                : append_as_opaque(character, utf8);
    text = text.subspan(character.size());
    MemoryContextReset(scratch);
  }
  MemoryContextSwitchTo(caller);
  MemoryContextDelete(scratch);
  return utf8.items();
}

}  // namespace

void append_folded(Bytes text, GrowingArray<uint8_t>& utf8) {
  const size_t start = utf8.size();
  const std::optional<size_t> size = fold_plain(text, utf8.extend(text.size()));
  utf8.shorten(start + size.value_or(0));
  if (!size) append_folded_utf8(to_utf8(text), utf8);
}

void append_folded_natively(Bytes text, GrowingArray<uint8_t>& out) {
  if (GetDatabaseEncoding() == PG_UTF8) return append_folded_utf8(text, out);
  const size_t start = out.size();
  if (append_from_utf8(folded(text), out)) return;
  out.shorten(start);
  GrowingArray<uint8_t> utf8;
  append_folded_utf8(with_unfoldable_opaque(text), utf8);
  append_from_utf8(utf8.items(), out);
}

}  // namespace pgk::postgres
