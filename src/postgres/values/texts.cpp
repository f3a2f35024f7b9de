#include "postgres/values/texts.h"

#include <array>

namespace pgk::postgres {
namespace {

// Those with Unicode's property White_Space.
bool is_white_space(pg_wchar code) {
  constexpr auto kSingles =
      std::to_array<pg_wchar>({' ', 0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000});
  return (code >= '\t' && code <= '\r') || (code >= 0x2000 && code <= 0x200A) ||
         std::ranges::find(kSingles, code) != kSingles.end();
}

}  // namespace

bool is_blank(Bytes text) {
  while (!text.empty()) {
    const bool is_ascii = !IS_HIGHBIT_SET(text[0]);
    if (is_ascii ? text[0] > ' ' : GetDatabaseEncoding() != PG_UTF8) return false;
    const size_t bytes = pg_utf_mblen(text.data());
    if (bytes > text.size() || !is_white_space(utf8_to_unicode(text.data()))) return false;
    text = text.subspan(bytes);
  }
  return true;
}

bool is_too_long(Bytes text) {
  if (text.size() <= kMaxLength) return false;
  // More bytes than this cannot be few enough characters, so the rest need not be read.
  constexpr size_t kEnough = (kMaxLength + 1) * sizeof(Character);
  return server_encoding().count_characters(text.first(std::min(text.size(), kEnough))) >
         kMaxLength;
}

void require_short(Bytes text, const char* name, size_t position) {
  if (!is_too_long(text)) return;
  ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
          errmsg("%s%s is longer than the limit of %u characters",
                 position == 0 ? "" : psprintf("element %zu of ", position), name, kMaxLength),
          errhint("Compare a part of it, as with left(text, %u).", kMaxLength));
}

Encoding server_encoding() {
  static const auto widths = [] {
    std::array<uint8_t, kByteValues> by_first_byte{};
    for (size_t byte = 0; byte < by_first_byte.size(); ++byte) {
      const std::array<char, 2> character{static_cast<char>(byte), '\0'};
      by_first_byte[byte] = pg_encoding_mblen(GetDatabaseEncoding(), character.data());
    }
    return by_first_byte;
  }();
  return {widths};
}

Bytes read_text(FunctionCallInfo fcinfo, int argument, const char* name) {
  const Bytes bytes = bytes_of(PG_GETARG_TEXT_PP(argument));
  require_short(bytes, name, 0);
  return bytes;
}

Column read_texts(const Array& array) {
  const std::span<Slice> slices = array.slices();
  const Column texts{array.data, slices};
  const bool has_several_fields = array.row_size() > 1;
  for (size_t i = 0; i < texts.size(); ++i) {
    CHECK_FOR_INTERRUPTS();
    if (has_several_fields && is_blank(texts[i])) slices[i] = {0, kNone};
    require_short(texts[i], array.name, i + 1);
  }
  return texts;
}

}  // namespace pgk::postgres
