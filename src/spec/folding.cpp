#include "spec/folding.h"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <clocale>
#include <cwctype>

namespace corq::spec {
namespace {

bool is_ascii(char byte) {
  return static_cast<unsigned char>(byte) < 0x80;
}

std::string folded_beyond_ascii(std::string_view text) {
  using boost::locale::conv::utf_to_utf;
  static auto* const kUnicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::wstring letters = utf_to_utf<wchar_t>(std::string(text));
  if (kUnicode != nullptr) {
    for (wchar_t& letter : letters) {
      // By way of the capital, which may have two small forms, as sigma has.
      const wint_t capital = towupper_l(static_cast<wint_t>(letter), kUnicode);
      letter = static_cast<wchar_t>(towlower_l(capital, kUnicode));
    }
  }
  return utf_to_utf<char>(letters);
}

}  // namespace

std::string folded(std::string_view text) {
  std::string result =
      std::ranges::all_of(text, is_ascii) ? std::string(text) : folded_beyond_ascii(text);
  for (char& byte : result) {
    byte = byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
  }
  return result;
}

}  // namespace corq::spec
