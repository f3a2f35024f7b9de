#include "postgres/values/unicode.h"

#include "postgres/values/texts.h"
#include "text/utf8.h"

namespace pgk::postgres {
namespace {

// One of PostgreSQL's own.
class Conversion {
 public:
  Conversion(int from, int to) : from_(from), to_(to) {}

  // Appends some of the text, and returns how many bytes that was: 0 if its first character has no
  // equivalent.
  size_t append_start(Bytes text, GrowingArray<uint8_t>& out) {
    constexpr size_t kPieceBytes = 64 * kKiB;
    CHECK_FOR_INTERRUPTS();
    look_up();
    text = text.first(std::min(text.size(), kPieceBytes));
    if (function_.fn_oid == InvalidOid) {
      const auto end =
          std::ranges::find_if(text, [](uint8_t byte) { return IS_HIGHBIT_SET(byte); });
      out.append({text.begin(), end});
      return end - text.begin();
    }
    const size_t start = out.size();
    char* const converted =
        reinterpret_cast<char*>(out.extend(text.size() * MAX_CONVERSION_GROWTH + 1));
    const Datum taken = FunctionCall6(&function_, Int32GetDatum(from_), Int32GetDatum(to_),
                                      PointerGetDatum(text.data()), PointerGetDatum(converted),
                                      Int32GetDatum(static_cast<int32>(text.size())),
                                      BoolGetDatum(true));  // stops where it would fail
    out.shorten(start + strlen(converted));
    return DatumGetInt32(taken);
  }

 private:
  void look_up() {
    if (is_looked_up_) return;
    if (const Oid function = FindDefaultConversion(PG_CATALOG_NAMESPACE, from_, to_)) {
      FmgrInfo found{};
      fmgr_info_cxt(function, &found, TopMemoryContext);
      function_ = found;
    }
    is_looked_up_ = true;
  }

  int from_;
  int to_;
  bool is_looked_up_ = false;
  FmgrInfo function_{};
};

}  // namespace

void append_as_opaque(Bytes character, GrowingArray<uint8_t>& utf8) {
  constexpr size_t kSurrogateBytes = 3;
  for (const uint8_t byte : character)
    write_code(kOpaqueBytes + byte, utf8.extend(kSurrogateBytes));
}

Bytes to_utf8(Bytes text) {
  if (GetDatabaseEncoding() == PG_UTF8) return text;
  static Conversion conversion(GetDatabaseEncoding(), PG_UTF8);
  GrowingArray<uint8_t> utf8;
  while (!text.empty()) {
    size_t taken = conversion.append_start(text, utf8);
    if (taken == 0) {
      taken = std::min<size_t>(server_encoding().widths[text[0]], text.size());
      append_as_opaque(text.first(taken), utf8);
    }
    text = text.subspan(taken);
  }
  return utf8.items();
}

bool append_from_utf8(Bytes utf8, GrowingArray<uint8_t>& out) {
  if (GetDatabaseEncoding() == PG_UTF8) {
    out.append(utf8);
    return true;
  }
  static Conversion conversion(PG_UTF8, GetDatabaseEncoding());
  bool is_whole = true;
  while (!utf8.empty()) {
    const size_t taken = conversion.append_start(utf8, out);
    utf8 = utf8.subspan(taken);
    if (taken > 0) continue;
    const char32_t code = take_code(utf8);
    if (is_opaque_byte(code)) out.push_back(code - kOpaqueBytes);
    is_whole &= is_opaque_byte(code);
  }
  return is_whole;
}

}  // namespace pgk::postgres
