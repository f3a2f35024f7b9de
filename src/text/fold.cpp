#include "text/fold.h"

#include <utf8proc.h>

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <string_view>

#include "text/utf8.h"

namespace pgk {
namespace {

using Code = utf8proc_int32_t;

// A letter or digit in lower case, or else a space.
constexpr auto kFoldedAscii = [] {
  std::array<uint8_t, UINT8_MAX + 1> folded{};
  folded.fill(' ');
  for (uint8_t digit = '0'; digit <= '9'; ++digit) folded[digit] = digit;
  for (uint8_t letter = 'a'; letter <= 'z'; ++letter)
    folded[letter] = folded[letter - 'a' + 'A'] = letter;
  return folded;
}();

// Each plain letter, and those that Unicode names as it "with" a stroke, a hook or the like, or as
// "dotless", but does not take apart.
// clang-format off
constexpr std::u32string_view kFusedAccents =
    U"aᶏⱥ bƀƃɓᵬᶀꞗ cƈȼɕꞓꞔ dđƌȡɖɗᵭᶁᶑꟈ eɇᶒⱸꬴ fƒᵮᶂꞙ gǥɠᶃꞡ hħɦⱨꞕ iıɨᶖ jȷɉʝ "
    U"kƙᶄⱪꝁꝃꝅꞣ lłƚȴɫɬɭᶅⱡꝉꞎꬷꬸꬹ mɱᵯᶆꬺ nƞȵɲɳᵰᶇꞑꞥꬻ oøⱺꝋꝍ pƥᵱᵽᶈꝑꝓꝕ qɋʠꝗꝙ "
    U"rɍɼɽɾᵲᵳᶉꞧꭉ sȿʂᵴᶊꞩꟊ tŧƫƭȶʈᵵⱦ uᶙꞹꭎꭒ vʋᶌⱱⱴꝟ wⱳ xᶍꭖꭗꭘꭙ yƴɏỿꭚ zƶȥɀʐʑᵶᶎⱬ "
    U"гґғҕӷӻ жҗ зҙ кқҝҟӄ лӆԓԡԯ мӎ нңӈӊԣԩ пҧԥ рҏ сҫ тҭꚋ хҳӽӿ чҷҹ ыꙑ ";
// clang-format on

Code without_fused_accent(Code letter) {
  static const auto plain_letters = [] {
    boost::unordered_flat_map<char32_t, char32_t> plain;
    char32_t first = ' ';
    for (const char32_t code : kFusedAccents) {
      if (code == ' ' || first == ' ') first = code;
      if (code != first) plain[code] = first;
    }
    return plain;
  }();
  const auto found = plain_letters.find(letter);
  return found == plain_letters.end() ? letter : static_cast<Code>(found->second);
}

// By Unicode's blocks, since utf8proc does not know scripts. ASCII's digits are among them.
bool is_latin_greek_or_cyrillic(Code code) {
  constexpr auto kBlocks = std::to_array<std::pair<Code, Code>>({{0, 0x52F},
                                                                 {0x1C80, 0x1C8F},
                                                                 {0x1D00, 0x1FFF},
                                                                 {0x2100, 0x218F},
                                                                 {0x2C60, 0x2C7F},
                                                                 {0xA640, 0xA69F},
                                                                 {0xA720, 0xA7FF},
                                                                 {0xAB30, 0xAB6F},
                                                                 {0x1DF00, 0x1DFFF}});
  return std::ranges::any_of(
      kBlocks, [&](const auto& block) { return code >= block.first && code <= block.second; });
}

enum class Kind { kLetter, kMark, kInvisible, kSeparator };

Kind kind_of(Code code) {
  const utf8proc_property_t& property = *utf8proc_get_property(code);
  const int category = property.category;
  if (property.ignorable != 0 || category == UTF8PROC_CATEGORY_CF) return Kind::kInvisible;
  if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) return Kind::kMark;
  const bool is_letter_or_number =
      category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
  return is_letter_or_number || is_opaque_byte(code) ? Kind::kLetter : Kind::kSeparator;
}

int combining_class(Code code) { return utf8proc_get_property(code)->combining_class; }

// Takes decomposed characters, and writes them composed.
class Writer {
 public:
  Writer(std::vector<uint8_t>& out, Pacer& pacer) : out_(out), pacer_(pacer) {}

  void add_ascii(Code code) {
    kFoldedAscii[code] == ' ' ? end_word() : add_letter(kFoldedAscii[code], false);
  }

  void add(Code code) {
    const Kind kind = kind_of(code);
    if (kind == Kind::kSeparator) end_word();
    if (kind == Kind::kMark && keeps_marks_) pending_.push_back(code);
    if (kind != Kind::kLetter) return;
    is_latin_greek_or_cyrillic(code) ? add_letter(without_fused_accent(code), false)
                                     : add_letter(code, true);
  }

  void end_word() {
    compose_pending();
    needs_space_ = !out_.empty();
    keeps_marks_ = false;
  }

 private:
  void add_letter(Code letter, bool keeps_marks) {
    // Hangul's vowels and finals are the only letters that join what is before them.
    const bool may_join =
        (letter >= 0x1161 && letter <= 0x1175) || (letter >= 0x11A8 && letter <= 0x11C2);
    constexpr size_t kLongestSyllable = 3;
    if (!may_join || pending_.size() >= kLongestSyllable) compose_pending();
    if (std::exchange(needs_space_, false)) out_.push_back(' ');
    keeps_marks_ = keeps_marks;
    keeps_marks ? pending_.push_back(letter) : write(letter);
  }

  void write(Code code) {
    std::array<uint8_t, kMostUtf8Bytes> bytes{};
    std::copy(bytes.data(), write_code(code, bytes.data()), std::back_inserter(out_));
  }

  // utf8proc's own ordering takes quadratic time.
  void order_marks() {
    const auto is_starter = [](Code code) { return combining_class(code) == 0; };
    for (auto run = pending_.begin(); run != pending_.end();) {
      run = std::find_if_not(run, pending_.end(), is_starter);
      const auto end = std::find_if(run, pending_.end(), is_starter);
      if (end - run > 1) {
        std::stable_sort(run, end, [&](Code a, Code b) {
          pacer_.spend(1);
          return combining_class(a) < combining_class(b);
        });
      }
      run = end;
    }
  }

  void compose_pending() {
    if (pending_.size() > 1) {
      order_marks();
      pending_.resize(utf8proc_normalize_utf32(
          pending_.data(), std::ssize(pending_),
          static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE)));
    }
    for (const Code code : pending_) write(code);
    pending_.clear();
  }

  std::vector<uint8_t>& out_;
  Pacer& pacer_;
  std::vector<Code> pending_;  // a letter, and what may compose with it
  bool keeps_marks_ = false;
  bool needs_space_ = false;
};

}  // namespace

std::optional<size_t> fold_plain(Bytes text, uint8_t* out) {
  if (text.size() > kMiB) return std::nullopt;
  size_t size = 0;
  uint8_t all_bits = 0;
  bool follows_letter = false;
  for (const uint8_t byte : text) {
    const uint8_t folded = kFoldedAscii[byte];
    const bool is_letter = folded != ' ';
    out[size] = folded;
    size += int{is_letter} | int{follows_letter};
    follows_letter = is_letter;
    all_bits |= byte;
  }
  if (all_bits >= kFirstWideCode) return std::nullopt;
  return size > 0 && !follows_letter ? size - 1 : size;
}

void fold(Bytes text, std::vector<uint8_t>& folded, Pacer& pacer) {
  constexpr auto kOptions =
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
  constexpr size_t kStepsPerCharacter = 8;
  std::array<Code, 32> parts{};  // Unicode promises at most 18
  folded.clear();
  Writer writer(folded, pacer);
  while (!text.empty()) {
    pacer.spend(kStepsPerCharacter);
    const auto code = static_cast<Code>(take_code(text));
    if (code < Code{kFirstWideCode}) {
      writer.add_ascii(code);
      continue;
    }
    const auto count = utf8proc_decompose_char(code, parts.data(), parts.size(), kOptions, nullptr);
    for (const Code part : std::span(parts).first(count)) writer.add(part);
  }
  writer.end_word();
}

}  // namespace pgk
