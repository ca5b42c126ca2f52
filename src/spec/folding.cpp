#include "spec/folding.h"

#include <algorithm>
#include <clocale>
#include <cwctype>
#include <span>

namespace corq::spec {
namespace {

unsigned bits_of(char byte) {
  return static_cast<unsigned char>(byte);
}

char lower_ascii(char byte) {
  return static_cast<char>(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

bool is_continuation(char byte) {
  return (bits_of(byte) & 0xC0U) == 0x80U;
}

std::size_t length_in_utf8(std::wint_t code) {
  return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

/// The character of two or three bytes with which `bytes` begins; empty if there is none.
std::span<char> character_at(std::span<char> bytes) {
  const unsigned lead = bits_of(bytes.front());
  if (lead < 0xC2 || lead > 0xEF) {
    return {};
  }
  const std::size_t length = lead < 0xE0 ? 2 : 3;
  if (bytes.size() < length ||
      !std::ranges::all_of(bytes.subspan(1, length - 1), is_continuation)) {
    return {};
  }
  return bytes.first(length);
}

std::wint_t decode(std::span<const char> character) {
  std::wint_t code = bits_of(character.front()) & (character.size() == 2 ? 0x1FU : 0x0FU);
  for (const char byte : character.subspan(1)) {
    code = (code << 6U) | (bits_of(byte) & 0x3FU);
  }
  return code;
}

void encode(std::wint_t code, std::span<char> character) {
  for (std::size_t at = character.size() - 1; at > 0; --at, code >>= 6U) {
    character[at] = static_cast<char>(0x80U | (code & 0x3FU));
  }
  character.front() = static_cast<char>((character.size() == 2 ? 0xC0U : 0xE0U) | code);
}

}  // namespace

bool is_ascii(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char byte) { return bits_of(byte) < 0x80; });
}

void fold_ascii(std::string& bytes) {
  // At -O2, only a loop of a fixed length is compiled to vector instructions.
  constexpr std::size_t kRun = 64;
  std::span<char> rest(bytes);
  for (; rest.size() >= kRun; rest = rest.subspan(kRun)) {
    char* const run = rest.data();
    for (std::size_t at = 0; at < kRun; ++at) {
      run[at] = lower_ascii(run[at]);
    }
  }
  std::ranges::transform(rest, rest.begin(), lower_ascii);
}

void fold_beyond_ascii(std::string& bytes) {
  static auto* const kUnicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (kUnicode == nullptr) {
    return;
  }
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const std::span<char> character = character_at(std::span(bytes).subspan(at));
    if (character.empty()) {
      continue;
    }
    // The way through upper case joins letters that have two lower cases, such as sigma.
    const std::wint_t folded = towlower_l(towupper_l(decode(character), kUnicode), kUnicode);
    if (length_in_utf8(folded) == character.size()) {
      encode(folded, character);
    }
  }
}

std::string folded(std::string_view text) {
  std::string result(text);
  fold_ascii(result);
  if (!is_ascii(result)) {
    fold_beyond_ascii(result);
  }
  return result;
}

}  // namespace corq::spec
