#include "postgres/values/words.h"

#include <array>

#include "postgres/support/versions.h"
#include "postgres/values/texts.h"

namespace pgk::postgres {
namespace {

constexpr uint8_t kFirstWide = 0x80;

// What an ASCII character becomes: a space if it is in no word, or else its lower case. 0 if the
// locale must be asked each time, as for the Turkish I.
using AsciiTable = std::array<uint8_t, kByteValues>;

const AsciiTable& ascii_table() {
  static AsciiTable table{};
  static bool is_filled = false;
  for (uint8_t byte = 1; !is_filled && byte < kFirstWide; ++byte) {
    const std::array<char, 2> character{static_cast<char>(byte), '\0'};
    const auto* const lower = reinterpret_cast<uint8_t*>(lower_case(character.data(), 1));
    table[byte] = !is_in_words(character.data())           ? ' '
                  : lower[0] < kFirstWide && lower[1] == 0 ? lower[0]
                                                           : 0;
  }
  is_filled = true;
  return table;
}

// Does nothing, and returns false, if the table does not cover the text.
bool append_by_table(Bytes text, GrowingArray<uint8_t>& words) {
  const AsciiTable& table = ascii_table();
  const size_t start = words.size();
  uint8_t* const out = words.extend(text.size() + 1);
  size_t size = 0;
  bool is_covered = true;
  uint8_t previous = ' ';
  const auto put = [&](uint8_t byte) {
    out[size] = byte;
    size += byte != ' ' || previous != ' ' ? 1 : 0;
    is_covered &= byte != 0;
    previous = byte;
  };
  for (const uint8_t byte : text) put(table[byte]);
  put(' ');
  words.shorten(is_covered ? start + size : start);
  return is_covered;
}

bool is_word_character(Bytes character) {
  if (character[0] < kFirstWide) return ascii_table()[character[0]] != ' ';
  // The locale takes far longer to ask than a look-up here.
  struct Answer {
    std::array<char, sizeof(Character) + 1> character;
    bool is_in_words;
  };
  static std::array<Answer, 1024> answers{};
  decltype(Answer::character) key{};
  std::copy_n(character.begin(), std::min(character.size(), sizeof(Character)), key.begin());
  size_t place = 0;
  for (const uint8_t byte : character) place = 64 * place + byte;
  Answer& answer = answers[place % answers.size()];
  if (answer.character != key) answer = {key, is_in_words(key.data())};
  return answer.is_in_words;
}

// A whole word at a time, since a letter's lower case may depend on its neighbours.
void append_word(Bytes word, GrowingArray<uint8_t>& words) {
  if (word.empty() || append_by_table(word, words)) return;
  char* const lower = lower_case(reinterpret_cast<const char*>(word.data()), word.size());
  words.append({reinterpret_cast<const uint8_t*>(lower), strlen(lower)});
  words.push_back(' ');
  pfree(lower);
}

}  // namespace

void append_words(Bytes text, GrowingArray<uint8_t>& words) {
  if (append_by_table(text, words)) return;
  const Encoding encoding = server_encoding();
  size_t start = 0;
  for (size_t at = 0, width = 0; at < text.size(); at += width) {
    width = std::min<size_t>(encoding.widths[text[at]], text.size() - at);
    if (is_word_character(text.subspan(at, width))) continue;
    append_word(text.subspan(start, at - start), words);
    start = at + width;
  }
  append_word(text.subspan(start), words);
}

}  // namespace pgk::postgres
