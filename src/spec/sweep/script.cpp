#include "spec/sweep/script.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "model/error.h"
#include "model/findings.h"
#include "spec/text.h"

namespace corq::spec {
namespace {

enum class Quoting { words, backquotes, double_quotes, single_quotes, arithmetic };

struct HereDocument {
  std::string last_line;
  bool is_quoted = false;
};

/// What follows the last `opening` in `text`, unless it has been closed.
std::optional<std::string_view> open_part(std::string_view text, std::string_view opening,
                                          std::string_view closing) {
  const std::size_t at = text.rfind(opening);
  const bool is_open =
      at != std::string_view::npos && text.find(closing, at) == std::string_view::npos;
  return is_open ? std::optional(text.substr(at + opening.size())) : std::nullopt;
}

/// Whether bash would take what stands between the two for arithmetic, even in quotes.
bool is_evaluated_between(std::string_view before, std::string_view after) {
  constexpr std::string_view kPadding = " \t\"'";
  // Or each of a long script's placeholders would cost a search through all of it.
  constexpr std::size_t kFarthestBack = 1024;
  before.remove_prefix(before.size() - std::min(before.size(), kFarthestBack));
  before = before.substr(0, before.find_last_not_of(kPadding) + 1);
  after.remove_prefix(std::min(after.find_first_not_of(kPadding), after.size()));
  constexpr std::array kComparisons{"-eq", "-ne", "-lt", "-le", "-gt", "-ge"};
  const bool is_compared = std::ranges::any_of(kComparisons, [&](std::string_view sign) {
    return before.ends_with(sign) || after.starts_with(sign);
  });
  const std::string_view command = trimmed(before.substr(before.find_last_of("\n;&|") + 1));
  const std::string_view expansion = open_part(before, "${", "}").value_or("");
  return (is_compared && open_part(before, "[[", "]]")) || open_part(before, "$[", "]") ||
         command.starts_with("let ") || command == "let" || expansion.ends_with(':') ||
         open_part(expansion, "[", "]");
}

/// Follows a script's quoting. Should it lose track, a value is split or left unexpanded at worst,
/// since no value but a number is ever written into the script.
class ScriptFiller {
 public:
  ScriptFiller(std::string_view script, const Lookup& lookup) : rest_(script), lookup_(lookup) {}

  std::string fill() {
    while (!rest_.empty()) {
      if (!take_placeholder()) {
        take_token();
      }
    }
    return std::move(filled_);
  }

 private:
  void copy(std::size_t count) {
    filled_ += rest_.substr(0, count);
    rest_.remove_prefix(std::min(count, rest_.size()));
  }

  bool enter_at(std::string_view token, Quoting context) {
    if (!rest_.starts_with(token)) {
      return false;
    }
    contexts_.push_back(context);
    copy(token.size());
    return true;
  }

  bool leave_at(char token) {
    if (!rest_.starts_with(token) || contexts_.size() == 1) {
      return false;
    }
    contexts_.pop_back();
    copy(1);
    return true;
  }

  static std::string number(const std::string& name, const std::string& value,
                            std::string_view place) {
    if (!number_in(value)) {
      throw invalid(
          fmt::format("{{{{{}}}}} stands in {}, where its value {} would be code; read {}", name,
                      place, in_quotes(value), variable_for(name) + " instead"));
    }
    return value;
  }

  bool take_placeholder() {
    const std::optional<Placeholder> found = placeholder_at(rest_);
    const std::optional<std::string> value = found ? lookup_(found->name) : std::nullopt;
    if (!value) {
      return false;
    }
    rest_.remove_prefix(found->length);
    const std::string reference = "${" + variable_for(found->name) + '}';
    switch (is_evaluated_between(filled_, rest_) ? Quoting::arithmetic : contexts_.back()) {
      case Quoting::arithmetic:
        filled_ += number(found->name, *value, "a shell's arithmetic");
        break;
      case Quoting::double_quotes:
        filled_ += reference;
        break;
      case Quoting::single_quotes:
        filled_ += "'\"" + reference + "\"'";
        break;
      default:
        filled_ += '"' + reference + '"';
    }
    return true;
  }

  bool take_expansion() {
    if (rest_.starts_with('\\') && !placeholder_at(rest_.substr(1))) {
      copy(2);
      return true;
    }
    if (rest_.starts_with("$((")) {
      // One for each of the two parentheses.
      contexts_.push_back(Quoting::arithmetic);
      return enter_at("$((", Quoting::arithmetic);
    }
    return enter_at("$(", Quoting::words) || enter_at("`", Quoting::backquotes);
  }

  bool take_comment() {
    const bool starts_a_word =
        filled_.empty() || std::string_view(" \t\n;").find(filled_.back()) != std::string::npos;
    if (!starts_a_word || !rest_.starts_with('#')) {
      return false;
    }
    copy(rest_.find('\n'));
    return true;
  }

  bool take_here_document() {
    if (rest_.starts_with("<<<")) {
      copy(3);
    } else if (rest_.starts_with("<<")) {
      copy(rest_.find_first_not_of("<- \t"));
      std::string word(rest_.substr(0, rest_.find_first_of(" \t\n;&|<>)")));
      copy(word.size());
      const auto quotes =
          std::erase_if(word, [](char c) { return c == '\'' || c == '"' || c == '\\'; });
      documents_.push_back({word, quotes > 0});
    } else if (rest_.starts_with('\n')) {
      copy(1);
      for (; !documents_.empty(); documents_.pop_front()) {
        copy_document(documents_.front());
      }
    } else {
      return false;
    }
    return true;
  }

  void copy_document(const HereDocument& document) {
    bool has_arithmetic = false;
    const Lookup in_document = [&](const std::string& name) -> std::optional<std::string> {
      const std::optional<std::string> value = lookup_(name);
      if (!value) {
        return std::nullopt;
      }
      if (has_arithmetic) {
        return number(name, *value, "a line of a here-document with arithmetic");
      }
      return document.is_quoted ? number(name, *value, "a quoted here-document")
                                : "${" + variable_for(name) + '}';
    };
    for (bool is_over = false; !is_over && !rest_.empty();) {
      const std::string_view line = rest_.substr(0, rest_.find('\n'));
      is_over = trimmed(line) == document.last_line;
      has_arithmetic =
          line.find("$((") != std::string_view::npos || line.find("$[") != std::string_view::npos;
      filled_ += fill_text(line, in_document);
      rest_.remove_prefix(line.size());
      copy(1);
    }
  }

  bool take_among_words(char last) {
    if (rest_.starts_with("((")) {
      contexts_.push_back(Quoting::arithmetic);
      return enter_at("((", Quoting::arithmetic);
    }
    return leave_at(last) || take_expansion() || enter_at("(", Quoting::words) ||
           enter_at("\"", Quoting::double_quotes) || enter_at("'", Quoting::single_quotes) ||
           take_comment() || take_here_document();
  }

  bool take_special() {
    switch (contexts_.back()) {
      case Quoting::single_quotes:
        return leave_at('\'');
      case Quoting::double_quotes:
        return leave_at('"') || take_expansion();
      case Quoting::arithmetic:
        return leave_at(')') || enter_at("(", Quoting::arithmetic);
      case Quoting::backquotes:
        return take_among_words('`');
      default:
        return take_among_words(')');
    }
  }

  void take_token() {
    // A lone dollar or backslash would join with the reference that follows it.
    const bool is_dangling =
        (rest_.starts_with('$') || rest_.starts_with('\\')) && placeholder_at(rest_.substr(1));
    if (is_dangling && contexts_.back() != Quoting::single_quotes) {
      filled_ += '\\';
      copy(1);
    } else if (!take_special()) {
      copy(1);
    }
  }

  std::string_view rest_;
  const Lookup& lookup_;
  std::string filled_;
  std::vector<Quoting> contexts_{Quoting::words};
  std::deque<HereDocument> documents_;  ///< Those that begin on the next line.
};

}  // namespace

std::string fill_script(std::string_view script, const Lookup& lookup) {
  return ScriptFiller(script, lookup).fill();
}

}  // namespace corq::spec
